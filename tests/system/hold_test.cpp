// hold=start, with real gdb.

#include <fmt/format.h>

#include <csignal>
#include <regex>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Holding : public Cluster {
 protected:
  struct Held {
    std::string node;
    pid_t pid;
  };

  static std::map<int, Held> held_in(const std::string& err) {
    static const std::regex line(R"(jobwake: rank (\d+) is held on ([^,]+), pid (\d+))");
    std::map<int, Held> held;
    for (std::sregex_iterator each(err.begin(), err.end(), line), end; each != end; ++each) {
      EXPECT_TRUE(held.emplace(std::stoi((*each)[1]), Held{(*each)[2], std::stoi((*each)[3])}).second)
          << "held twice";
    }
    return held;
  }

  static std::map<int, Held> wait_for_holds(const Started& job, size_t count) {
    EXPECT_TRUE(eventually([&] { return held_in(job.err()).size() >= count; })) << job.err();
    return held_in(job.err());
  }

  static constexpr const char* open_gate =
      " -batch -ex 'set var *(int*)&MPIR_being_debugged = 1' -ex 'set var *(int*)&MPIR_debug_gate = 1'";
};

struct Launch {
  const char* name;
  const char* program;
  const char* command;
};

class HoldingMpi : public Holding, public testing::WithParamInterface<Launch> {};
INSTANTIATE_TEST_SUITE_P(
    Under, HoldingMpi,
    testing::Values(
        Launch{"srun_openmpi", "heat_openmpi", "srun -N2 --mpi=pmix --profile-calls=hold=start"},
        Launch{"srun_mpich", "heat_mpich", "srun -N2 --mpi=pmi2 --profile-calls=hold=start"},
        Launch{"mpirun_openmpi", "heat_openmpi",
               "jobwake run --hold start -- mpirun.openmpi --allow-run-as-root --oversubscribe -n 2"},
        Launch{"mpirun_mpich", "heat_mpich", "jobwake run --hold start -- mpirun.mpich -launcher fork -n 2"}),
    [](const auto& each) { return each.param.name; });

TEST_P(HoldingMpi, GdbReleasesEachRankOfAStrippedInstallationAndMpiStarts) {
  output("strip ../prefix/lib/jobwake/*.so ../prefix/lib/jobwake/jobwake-{collector,inspect,node,run}");
  Started job(in_context(fmt::format("{} {} 3", GetParam().command, program(GetParam().program))));
  for (const auto& [rank, held] : wait_for_holds(job, 2)) {
    EXPECT_EQ(job.out(), "");
    const std::string gdb = output(fmt::format(
        "jobwake attach last --rank {} --{} -ex 'info address MPIR_Breakpoint'", rank, open_gate));
    EXPECT_THAT(gdb, HasSubstr(fmt::format("(process {}) detached", held.pid)));
    EXPECT_THAT(gdb, HasSubstr("Symbol \"MPIR_Breakpoint\" is"));
  }
  const Outcome outcome = job.wait();
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, StartsWith("total heat of 2 ranks"));
  EXPECT_THAT(outcome.err, Not(HasSubstr("hold-timeout")));
}

TEST_F(Holding, MpirunInABatchJobIsHeldOnAllItsNodes) {
  if (!mpirun_copes_with_pseudo_nodes())
    GTEST_SKIP() << "this mpirun fails on nodes that share a host, also unprofiled";
  Started job(
      in_context("sbatch_and_wait -N2 --profile-calls=hold=start -o out --wrap 'mpirun.openmpi "
                 "--allow-run-as-root --bind-to none -n 2 " +
                 program("heat_openmpi") + " 3'"));
  ASSERT_TRUE(eventually([&] { return held_in(read_text(work() / "out")).size() == 2; }))
      << read_text(work() / "out");
  EXPECT_EQ(held_in(read_text(work() / "out")).at(1).node, "n2");
  output(fmt::format("jobwake attach 1 --rank 0 --{}", open_gate));
  output("jobwake release 1");
  EXPECT_EQ(job.wait().status, 0);
  EXPECT_THAT(read_text(work() / "out"), HasSubstr("total heat of 2 ranks"));
}

TEST_F(Holding, ChosenRanksAreHeldOnceBehindAScriptUntilReleased) {
  write_text(work() / "wrapper",
             "#!/bin/bash\nmkdir -p logs\n./split 0 0\n./split 0 0\necho $SLURM_PROCID\n");
  output("chmod 755 wrapper " + program("split"));
  Started job(in_context(as_user() + "srun -N4 --profile-calls=hold=start,hold-ranks=1,3 ./wrapper"));
  const auto held = wait_for_holds(job, 2);
  EXPECT_EQ(held.at(1).node, "n2");
  EXPECT_EQ(held.at(3).node, "n4");
  EXPECT_EQ(read_text(fmt::format("/proc/{}/comm", held.at(3).pid)), "split\n");
  EXPECT_THAT(job.err(), HasSubstr("`jobwake attach 1.0 --rank 3`, or go on with `jobwake release 1.0`"));
  ASSERT_TRUE(eventually([&] { return lines_of(job.out()).size() == 2; }));
  EXPECT_THAT(lines_of(job.out()), testing::UnorderedElementsAre("0", "2"));

  EXPECT_EQ(output(as_user() + "jobwake release 1"), "Released the ranks of 1.0.\n");
  const Outcome outcome = job.wait();
  EXPECT_EQ(lines_of(outcome.out).size(), 4);
  EXPECT_EQ(held_in(outcome.err).size(), 2);
  EXPECT_THAT(run("jobwake release 1").err, HasSubstr("job 1 is not running"));
}

TEST_F(Holding, ARankGoesOnAtItsTimeoutThoughItsDebuggerDied) {
  Started job(in_context("srun --profile-calls=hold=start,hold-timeout=3 echo ran"));
  const pid_t pid = wait_for_holds(job, 1).at(0).pid;
  EXPECT_EQ(run(fmt::format("exec gdb -batch -p {} -ex 'shell kill -KILL $PPID'", pid)).signal, SIGKILL);
  const Outcome outcome = job.wait();
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.out, "ran\n");
  EXPECT_THAT(outcome.err, HasSubstr("rank 0 goes on, since its hold-timeout has passed"));
}

TEST_F(Holding, TheUserIsToldAtOnceThatAStaticProgramIsNotHeld) {
  for (const char* source : {"perf", "signal"}) {
    Started job(
        in_context(as_user() + fmt::format("srun --profile-calls=hold=start,source={} sh -c '{} 0 600; true'",
                                           source, program("split_static"))));
    EXPECT_TRUE(eventually(
        [&] {
          return job.err().find("rank 0: split_static is not held, because it is linked statically") !=
                 std::string::npos;
        },
        20s))
        << source;
    output("scancel --partition=all");
    job.wait();
  }
}

TEST_F(Holding, AttachFindsARankThatIsNotHeld) {
  write_settings("checkpoint_seconds = 1");
  Started job(in_context("srun -N2 --profile-calls sh -c '" + program("behaviours") + " forever; true'"));
  ASSERT_TRUE(eventually([&] { return files_under(store()).size() == 2; }));
  const Outcome gdb = run("jobwake attach 1 --rank 1 -- -batch -ex bt -ex 'shell echo on $SLURMD_NODENAME'");
  EXPECT_THAT(gdb.out, HasSubstr("in forever"));
  EXPECT_THAT(gdb.out, HasSubstr("on n2"));
  EXPECT_THAT(run("jobwake release 1").err, HasSubstr("started without hold=start"));
}

TEST_F(Holding, AReleaseThatEndsTheJobHasSucceeded) {
  // Mocks of srun: one that reaches no node, and one whose step Slurm aborts because the job has ended.
  output("mkdir unreachable aborted");
  write_text(work() / "unreachable/srun", "#!/bin/sh\nexit 1\n");
  write_text(
      work() / "aborted/srun",
      "#!/bin/sh\nPATH=${PATH#*:}\nsrun \"$@\"\nwhile squeue -h | grep -q .; do sleep 0.1; done\nexit 1\n");
  output("chmod 755 unreachable/srun aborted/srun");
  Started job(in_context("srun -N2 --profile-calls=hold=start true"));
  wait_for_holds(job, 2);

  const Outcome refused = run("PATH=$PWD/unreachable:$PATH jobwake release 1");
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, HasSubstr("could not reach all nodes of 1.0"));
  EXPECT_EQ(output("PATH=$PWD/aborted:$PATH jobwake release 1"),
            "No rank of 1.0 is held any more: the step has ended.\n");
  EXPECT_EQ(job.wait().status, 0);
}

TEST_F(Holding, SrunsOwnProcessTableStillWorks) {
  // The second srun has the rank library in it, as inside a profiled script.
  for (const std::string outer : {"", "jobwake run --store outer -- "}) {
    Started job(
        in_context(outer + "sh -c 'echo $$ >srun.pid; exec srun -N2 --profile-calls=hold=start true'"));
    const auto held = wait_for_holds(job, 2);
    // An entry is a host name, a program name and a pid.
    const std::string second_entry = fmt::format("$1 = 2\n$2 = {}\n", held.at(1).pid);
    EXPECT_TRUE(eventually([&] {
      return run("gdb -batch -p $(cat srun.pid) -ex 'print *(int*)&MPIR_proctable_size' "
                 "-ex 'print (*(int**)&MPIR_proctable)[10]'")
                 .out.find(second_entry) != std::string::npos;
    }));
    output("jobwake release last");
    EXPECT_EQ(job.wait().status, 0);
  }
}

}  // namespace jobwake::test
