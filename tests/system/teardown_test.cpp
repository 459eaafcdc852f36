// What a job had before its teardown survives it, however long its ranks take to die and however far apart
// its nodes get the signal.

#include "tests/support/mishap.hpp"

namespace jobwake::test {

class Teardown : public Mishap {
 protected:
  /// Enough for a death to outlast several of the collector's rounds.
  static constexpr int rank_mib = 4000;

  std::string heavy(const std::string& mode, int mib = rank_mib) const {
    return fmt::format("{} {} {}", program("heavy"), mode, mib);
  }
  void await_end() const {
    ASSERT_TRUE(eventually([&] { return output("squeue -h").empty(); }, 200s));
  }
  void expect_deadlock(const std::string& job, const std::string& verdict = "cancelled") const {
    const Diagnosed found = diagnosis(job);
    EXPECT_EQ(found["verdict"], verdict) << found.headline();
    EXPECT_THAT(found.headline(), HasSubstr("while hung"));
    ASSERT_THAT(found.culprit_ranks(), Not(IsEmpty())) << found.headline();
    for (const Json& culprit : found["culprits"])
      EXPECT_EQ(culprit["place"]["line"], line_of("heavy.c", "/* lock_twice */")) << found.headline();
  }
  /// Slurm's signal reaches these nodes three seconds after the others.
  void cancel_with_late_nodes(const std::string& what, const std::string& nodes) const {
    output(
        fmt::format("late=$(cat ../cluster/run/n{}.pid); kill -STOP $late; scancel {} & sleep 3; "
                    "kill -CONT $late; wait",
                    nodes, what));
  }
};

TEST_F(Teardown, OfAHungRankWithGigabytesKeepsTheHang) {
  int id = 0;
  for (const std::string how : {"", ".0"}) {
    const std::string name = std::to_string(++id);
    Started job(in_context("srun --profile-calls " + heavy("hang")));
    await_start(job);
    await_hang(name);
    output("scancel " + name + how);
    EXPECT_THAT(job.wait().err, HasSubstr("while hung"));
    expect_deadlock(name);
  }
}

TEST_F(Teardown, OfAWorkingRankWithGigabytesIsNoHang) {
  Started job(in_context("srun --profile-calls " + heavy("work")));
  await_start(job);
  await_diagnosis("1",
                  [](const Diagnosed& each) { return each.headline().find("burn") != std::string::npos; });
  output("scancel 1");
  job.wait();
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "cancelled");
  EXPECT_THAT(found.headline(), Not(HasSubstr("hung")));
  EXPECT_EQ(found.class_of(0)["status"], "alive");
  EXPECT_THAT(found.class_of(0)["frames"].dump(), HasSubstr("work"));
}

TEST_F(Teardown, BehindAScriptThatPassesTheSignalOnKeepsTheHang) {
  write_settings("checkpoint_seconds = 1\n[diagnosis]\nhang_seconds = 4");
  int id = 0;
  // Without the rank library, nothing tells of the script's handler.
  for (const std::string options : {"", "=inject=off"}) {
    const std::string name = std::to_string(++id);
    Started job(
        in_context("srun --profile-calls" + options + " bash -c 'trap : TERM; " + heavy("hang") + "; exit'"));
    await_start(job);
    await_hang(name);
    output("scancel " + name);
    job.wait();
    expect_deadlock(name);
  }
}

TEST_F(Teardown, WhoseHandlersTakeTheirTimeKeepsTheHang) {
  restart_cluster("MORE_SETTINGS=KillWait=30");
  output("sbatch --profile-calls -o out --wrap 'trap \"sleep 7\" TERM; srun " +
         heavy("hang_with_handler", 10) + " & wait'");
  await_hang("1");
  output("scancel 1");
  await_end();
  expect_deadlock("1");
}

TEST_F(Teardown, ThatReachesNodesSecondsApartKeepsTheCulprit) {
  int id = 0;
  for (const auto& [how, late_nodes, source] :
       {std::tuple{"", "3", "perf"}, {"", "[124]", "signal"}, {".0", "[234]", "perf"}}) {
    const std::string name = std::to_string(++id);
    SCOPED_TRACE(name + how + ", late on n" + late_nodes);
    Started job(in_context("MISHAP_MIB=300 " + srun(std::string("--profile-calls=source=") + source) +
                           mishap("stuck")));
    await_hang(name);
    cancel_with_late_nodes(name + how, late_nodes);
    job.wait();
    await_end();
    const Diagnosed found = diagnosis(name);
    EXPECT_THAT(found.headline(), StartsWith("Job " + name + " was cancelled while hung"));
    found.expect_culprit(2, "mishaps.c", line("stuck"));
  }
}

TEST_F(Teardown, WhoseFirstRankDiesSecondsLateIsACancelEvenWithoutCollectors) {
  Started job(in_context("srun -N2 --profile-calls sh -c 'echo $$ >pid.$SLURM_PROCID; exec " +
                         heavy("work", 10) + "'"));
  ASSERT_TRUE(eventually([&] { return lines_of(job.out()).size() == 2; }));
  // Slurm cannot reap a rank before its tracer has.
  const Started tracer(in_context("echo $$ >tracer; exec strace -e trace=none -p $(cat pid.0)"));
  ASSERT_TRUE(eventually([&] { return tracer.err().find("attached") != std::string::npos; })) << tracer.err();
  for (const pid_t pid : collector_pids()) output(fmt::format("kill -KILL {}", pid));
  output("kill -STOP $(cat tracer); scancel 1.0; sleep 3; kill -CONT $(cat tracer)");
  job.wait();
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "cancelled") << found.headline();
}

TEST_F(Teardown, AfterOneWorkingRankWasKilledIsThatRanksFailure) {
  Started job(in_context("srun -N2 --profile-calls sh -c 'echo $$ >pid.$SLURM_PROCID; exec " +
                         heavy("work", 10) + "'"));
  ASSERT_TRUE(eventually([&] { return lines_of(job.out()).size() == 2; }));
  output("kill -KILL $(cat pid.1); sleep 3; scancel 1.0");
  job.wait();
  EXPECT_THAT(diagnosis("1").headline(), HasSubstr("Rank 1 on n2 was killed by SIGKILL"));
}

TEST_F(Teardown, AfterOneRankOfAHungStepWasKilledKeepsTheHangIfItIsCertain) {
  const auto headline_after_kill = [&](const std::string& id, const std::string& command, bool suspected) {
    // PMIx would end the other ranks at once.
    Started job(
        in_context("srun -N2 -n4 -O --mpi=pmi2 --profile-calls sh -c 'echo $$ >pid.$SLURM_PROCID; exec " +
                   command + "'"));
    await_diagnosis(id, [&](const Diagnosed& each) {
      return each["verdict"] == "hang" && each["hang"]["suspected"] == suspected;
    });
    run("kill -KILL $(cat pid.3); sleep 3; scancel --signal=KILL " + id + ".0");
    job.wait();
    return diagnosis(id).headline();
  };
  EXPECT_THAT(headline_after_kill("1", program("mpi_faults_mpich") + " both_receive", false),
              testing::AllOf(HasSubstr("while hung"), HasSubstr("cycle 0 -> 1 -> 0")));
  EXPECT_THAT(headline_after_kill("2", program("mishaps_mpich") + " await_file 2", true),
              HasSubstr("Rank 3 on n2 was killed by SIGKILL"));
}

class TenHungJobs : public Teardown {
 protected:
  /// In waves that fit in the memory.
  void run_ten(const std::string& ending, const std::string& verdict) const {
    constexpr int wave = 5;
    for (int first = 1; first <= 10; first += wave) {
      for (int id = first; id < first + wave; ++id) {
        output(fmt::format("sbatch -t 60 --profile-calls -o out.%j --wrap 'srun {}'", heavy("hang", 2048)));
        const fs::path out = work() / fmt::format("out.{}", id);
        ASSERT_TRUE(eventually([&] { return read_text(out).starts_with("started"); }, 200s))
            << read_text(out);
      }
      await_hang(std::to_string(first + wave - 1));
      output(fmt::format("for job in $(seq {} {}); do {}; done", first, first + wave - 1, ending));
      await_end();
    }
    for (int id = 1; id <= 10; ++id) expect_deadlock(std::to_string(id), verdict);
  }
};

TEST_F(TenHungJobs, KeepTheirCulpritsAfterScancel) { run_ten("scancel $job", "cancelled"); }

TEST_F(TenHungJobs, KeepTheirCulpritsAfterATimeLimit) {
  run_ten("scontrol update job=$job EndTime=now+1", "timeout");
}

}  // namespace jobwake::test
