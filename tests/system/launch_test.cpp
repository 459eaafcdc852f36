// The ways in which people start jobs.

#include <fmt/format.h>

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class Launched : public Cluster {
 protected:
  /// Each as "STEP:RANK@NODE".
  static std::vector<std::string> places(const Json& all) {
    std::vector<std::string> list;
    for (const Json& rank : all["ranks"])
      list.push_back(fmt::format("{}:{}@{}", rank["step"].get<std::string>(), rank["rank"].dump(),
                                 rank["node"].get<std::string>()));
    return list;
  }
  static void expect_ranks(const Json& all, int count) {
    EXPECT_EQ(all["coverage"]["ranks_expected"], count);
    EXPECT_EQ(all["coverage"]["ranks_recorded"], count);
  }
  static double total_of(const Json& all, const std::string& function) {
    return entry_of(all["functions"], function)["total"]["seconds"];
  }
};

TEST_F(Launched, ByADirectiveCoversTheScriptAndItsStepsAndShowsUnusedCores) {
  write_text(work() / "job",
             fmt::format("#!/bin/sh\n#SBATCH --profile-calls -N3 --ntasks-per-node=3\n{} exec_work\nsrun -N1 "
                         "-n2 -w n1 {} 0.3 0\nsrun -N1 -n1 -w n2 ./split 0.3 0\n",
                         program("behaviours"), program("split")));
  output("sbatch_and_wait -o out job");
  const Json all = report("1");
  EXPECT_THAT(places(all), ElementsAre("0:0@n1", "0:1@n1", "1:0@n2"));
  expect_ranks(all, 3);
  EXPECT_GT(total_of(all, "exec_work"), 0.3);
  EXPECT_EQ(entry_of(all["functions"], "exec_work")["total"]["max_rank"], nullptr);
  EXPECT_GT(entry_of(all["functions"], "burn")["total"]["min"], 0.2);
  EXPECT_LT(all["time"]["other_blocking"]["seconds"], 0.3) << "srun's wait is idle time";
  EXPECT_EQ(all["allocation"]["cpus"], 9);
  EXPECT_EQ(all["allocation"]["unused_cpus"], 6);
  EXPECT_EQ(all["allocation"]["unused_nodes"], "n3");
  EXPECT_THAT(output("jobwake report 1"), HasSubstr("9 CPUs, of which nothing that was profiled used 6"));
}

TEST_F(Launched, BySallocCoversEveryStepEvenOverlappingOnes) {
  output("salloc -n2 --profile-calls sh -c 'srun --overlap " + program("split") +
         " 0.2 1 & srun --overlap ./split 0.2 1; wait'");
  EXPECT_THAT(places(report("1")), ElementsAre("0:0@n1", "0:1@n1", "1:0@n1", "1:1@n1"));
  EXPECT_NEAR(total_of(report("1.1"), "burn"), 0.4, 0.08);
}

TEST_F(Launched, BySallocCoversItsShellWhereThatIsAnInteractiveStep) {
  restart_cluster("MORE_SETTINGS=LaunchParameters=use_interactive_step");
  write_text(work() / "typed",
             program("behaviours") + " exec_work; srun " + program("split") + " 0.2 0; exit\n");
  output("SHELL=/bin/sh script -qec 'salloc --profile-calls' /dev/null <typed");
  EXPECT_GT(total_of(report("1.interactive"), "exec_work"), 0.3);
  EXPECT_THAT(places(report("1")), ElementsAre("0:0@n1"));
}

TEST_F(Launched, WithExportNone) {
  output(
      "sbatch_and_wait --export=NONE --profile-calls=hz=200 -o out --wrap 'srun --export=NONE /bin/true; "
      "srun --profile-calls=off /bin/true'");
  EXPECT_EQ(report("1.batch")["coverage"]["hz"], 200);
  EXPECT_EQ(report("1.0")["coverage"]["hz"], 200);
  EXPECT_EQ(report("1")["job"]["steps"].size(), 2);
}

TEST_F(Launched, ByMpirunHasMpisRanksAndNotItsDaemons) {
  int id = 0;
  const bool with_openmpi = mpirun_copes_with_pseudo_nodes();
  for (const std::string mpi : {"mpich", "openmpi"}) {
    if (mpi == "openmpi" && !with_openmpi)
      GTEST_SKIP() << "this mpirun fails on nodes that share a host, also unprofiled";
    const std::string mpirun = fmt::format(
        "mpirun.{} {} -n 4 {} 30", mpi,
        mpi == "mpich" ? "" : "--allow-run-as-root --oversubscribe --bind-to none", program("heat_" + mpi));
    output("sbatch_and_wait -N2 --ntasks-per-node=2 -w n[1-2] --profile-calls -o out --wrap '" + mpirun +
           "'");
    const Json in_job = report(std::to_string(++id));
    EXPECT_THAT(places(in_job), ElementsAre(testing::EndsWith("0@n1"), testing::EndsWith("1@n1"),
                                            testing::EndsWith("2@n2"), testing::EndsWith("3@n2")));
    output("jobwake run -- " + mpirun);
    for (const Json& all : {in_job, report()}) {
      expect_ranks(all, 4);
      EXPECT_EQ(all["job"]["ranks"], 4);
      EXPECT_EQ(entry_of(all["functions"], "react")["total"]["max_rank"], 0);
      EXPECT_EQ(entry_of(all["functions"], "react")["total"]["min"], 0);
      EXPECT_THAT(all["blocking"].dump(), Not(testing::ContainsRegex("orte|hydra|mpiexec")));
    }
  }
}

TEST_F(Launched, ByALauncherThatSetsRankAndLocalRank) {
  write_text(work() / "launcher",
             "for i in 0 1; do WORLD_SIZE=4 LOCAL_RANK=$i RANK=$((3 - SLURM_PROCID * 2 - i)) " +
                 program("split") + " 0.2 0.2 & done; wait\n");
  output("srun -N2 --profile-calls sh launcher");
  EXPECT_THAT(places(report()), ElementsAre("0:0@n2", "0:1@n2", "0:2@n1", "0:3@n1"));
  expect_ranks(report(), 4);
  output("RANK=0 LOCAL_RANK=0 srun -N2 -w n[1-2] --profile-calls sh -c './split 0.1 0.1; true'");
  EXPECT_THAT(places(report()), ElementsAre("0:0@n1", "0:1@n2"));
}

TEST_F(Launched, AsAnArrayHasOneSummaryAndEachTaskByItsId) {
  output("sbatch --array=3-5 --profile-calls -o out --wrap 'srun " + program("split") +
         " 0.$SLURM_ARRAY_TASK_ID 0; test $SLURM_ARRAY_TASK_ID != 4'");
  ASSERT_TRUE(eventually([&] { return output("squeue -h").empty(); }));
  const Json all = report("1");
  expect_ranks(all, 3);
  EXPECT_NEAR(total_of(all, "burn"), 1.2, 0.12);
  ASSERT_EQ(all["array_tasks"].size(), 3);
  EXPECT_EQ(all["ranks"][2]["job"], "1_5");
  EXPECT_THAT(
      output("jobwake report 1"),
      testing::ContainsRegex("an array of 3 tasks.* 1  failed +4 +exit\\(1\\).*\n +2  completed +3,5"));
  EXPECT_NEAR(total_of(report("1_5"), "burn"), 0.5, 0.06);
  EXPECT_THAT(diagnosis("1").headline(), StartsWith("Job 1_4 failed"));
}

TEST_F(Launched, AsAHeterogeneousJobHasOneSetOfRanks) {
  run("srun --profile-calls -n2 -w n3 " + program("split") +
      " 0.2 0 : -n3 -w n1 sh -c 'test $SLURM_PROCID != 3 || exec " + program("crashes") +
      " segv; sleep 0.5'");
  const Json all = report("1");
  EXPECT_THAT(places(all), ElementsAre("0:0@n3", "0:1@n3", "0:2@n1", "0:3@n1", "0:4@n1"));
  expect_ranks(all, 5);
  EXPECT_THAT(places(report("1+1")), ElementsAre("0:2@n1", "0:3@n1", "0:4@n1"));
  diagnosis("1").expect_culprit(3, "crashes.cpp", line_of("crashes.cpp", "// segv"), "n1");

  output("salloc -N2 --exclusive srun --profile-calls -N1 -n1 true : -N1 -n2 true");
  EXPECT_THAT(places(report("3")), ElementsAre(StartsWith("0:0@"), StartsWith("0:1@"), StartsWith("0:2@")));
  expect_ranks(report("3"), 3);
}

TEST_F(Launched, WithMultiProg) {
  write_text(work() / "programs",
             fmt::format("0 {} 0.3 0\n1 {} exec_work\n", program("split"), program("behaviours")));
  output("srun -n2 --profile-calls --multi-prog programs");
  EXPECT_EQ(entry_of(report()["functions"], "phase_a")["total"]["max_rank"], 0);
  EXPECT_EQ(entry_of(report()["functions"], "exec_work")["total"]["max_rank"], 1);
}

TEST_F(Launched, WithManyShortSteps) {
  const int steps = full_tests() ? 1000 : 25;
  output(fmt::format("sbatch_and_wait --profile-calls -o out --wrap 'for i in $(seq {}); do srun true; done'",
                     steps));
  const Json all = report("1");
  expect_ranks(all, steps);
  EXPECT_EQ(all["job"]["steps"].size(), steps + 1);
  EXPECT_THAT(output("jobwake report 1"), HasSubstr(fmt::format("  and {} more\n", steps + 1 - 20)));
  EXPECT_THAT(files_under(spool()), IsEmpty());
}

TEST_F(Launched, AgainAfterARequeueIsARunOfItsOwn) {
  output("sbatch --requeue --profile-calls -o out --wrap 'if test -e again; then srun " + program("split") +
         " 0.2 0; else srun " + program("behaviours") + " forever; fi'");
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "progress.0"); }));
  output("touch again; sleep 0.3; scontrol requeue 1");
  // A node refuses a new run in the very second in which it revoked the first run's credential.
  ASSERT_TRUE(eventually([&] { return output("squeue -h -j 1 -o %T") == "PENDING\n"; }));
  output("sleep 1");
  // Slurm would wait for the first run's credential to expire, which it also demands of the node.
  ASSERT_TRUE(eventually(
      [&] {
        return run("sleep 0.3; scontrol update job=1 StartTime=now; squeue -h -t completed").out.find("CD") !=
               std::string::npos;
      },
      200s))
      << output("scontrol show job 1");
  EXPECT_EQ(folded("1").seconds("forever"), 0);
  EXPECT_GT(folded("1").seconds("phase_a"), 0);
  EXPECT_GT(folded("1 --run 1").seconds("forever"), 0);
  EXPECT_EQ(folded("1 --run 1").seconds("phase_a"), 0);
  EXPECT_THAT(notes("1"), HasSubstr("run 2 of 2"));
}

TEST_F(Launched, UnderAReusedIdStaysApartAlsoBetweenUsers) {
  ONLY_AS_ROOT();
  for (const auto& [user, name] : {std::pair{"nobody", "old"}, {"daemon", "other"}, {"nobody", "new"}}) {
    output(as_user(user) + fmt::format("srun -J {} --profile-calls true", name));
    restart_cluster();
  }
  EXPECT_THAT(output(as_user() + "jobwake report 1"), StartsWith("Job 1.0 (new)"));
  EXPECT_THAT(output(as_user() + "jobwake report 1 --run 1"), StartsWith("Job 1.0 (old)"));
  EXPECT_THAT(output(as_user("daemon") + "jobwake report 1"), StartsWith("Job 1.0 (other)"));
  EXPECT_EQ(lines_of(output("jobwake list")).size(), 4);
}

}  // namespace jobwake::test
