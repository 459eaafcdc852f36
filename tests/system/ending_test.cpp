// Jobs that are ended from outside: by a limit, by scancel or by the loss of a node.

#include "lib/sys/text.hpp"
#include "tests/support/mishap.hpp"
#include "tests/support/unstarted.hpp"

namespace jobwake::test {

class Ended : public Unstarted<Mishap> {
 protected:
  /// As after MinJobAge.
  Diagnosed without_slurm(const std::string& job) const {
    return Diagnosed(output("PATH=../prefix/bin jobwake diagnose --format json " + job));
  }
};

#define ONLY_WITH_CGROUPS()                                                       \
  if (::geteuid() != 0 || !(as_a_site() || fs::exists("/sys/fs/cgroup/freezer"))) \
  GTEST_SKIP() << "needs root and cgroups of version 1"

TEST_F(Ended, ByLackOfMemory) {
  ONLY_WITH_CGROUPS();
  start_cluster("WITH_CGROUPS=1");
  for (const std::string script : {"", "sh -c '\"$@\"; exit $?' sh "}) {
    run(srun("--mem=200 --kill-on-bad-exit --ntasks-per-node=2 -N2 -w n[1-2]") + script + mishap("leak", 3));
    const Diagnosed found = without_slurm("last");
    EXPECT_EQ(found["verdict"], "out_of_memory") << found.headline();
    EXPECT_THAT(found.culprit_ranks(), ElementsAre(3));
    EXPECT_EQ(found["culprits"][0]["node"], "n2");
    EXPECT_THAT(found.culprit_functions(), Contains("leak"));
    ASSERT_GT(found["memory"].size(), 3);
    EXPECT_LT(found["memory"].front()["rss_bytes"], 40 << 20);
    // The last point is the kernel's figure at the kill, however long ago the last look was. With
    // contain_spank the plugin is not the task's parent, and cannot have that.
    const Json least_bytes =
        environment_value("CONTAIN_SPANK").empty() ? Json(175 << 20) : found["memory"].front()["rss_bytes"];
    EXPECT_GT(found["memory"].back()["rss_bytes"], least_bytes) << script << found["memory"];
    EXPECT_THAT(found.headline(), HasSubstr("MiB or more of the step's 200.0 MiB"));
  }
}

TEST_F(Ended, ByScancelOfABatchJobWhichStillGetsTheVerdictInItsOutput) {
  ONLY_WITH_CGROUPS();
  start_cluster("WITH_CGROUPS=1");
  output("sbatch -N4 --profile-calls -o out --wrap '" + srun() + mishap("stuck") + "; true'");
  // On a slow machine, the wait in MPI_Init is long enough to be taken for the hang.
  ASSERT_TRUE(eventually([&] { return read_text(work() / "out").starts_with("started"); }, 300s));
  await_diagnosis("1", [](const Diagnosed& each) {
    return each["verdict"] == "hang" && each.headline().find("from stuck") != std::string::npos;
  });
  output("scancel 1");
  ASSERT_TRUE(eventually([&] { return output("squeue -h").empty(); }));
  EXPECT_THAT(read_text(work() / "out"), HasSubstr("jobwake: Rank 2 on n3 never arrived"));
  EXPECT_THAT(without_slurm("1").headline(), StartsWith("Job 1 was cancelled while hung"));
}

class EndedByItsTimeLimit : public Ended {
 protected:
  void start_hanging(int minutes) {
    start_cluster();
    output(fmt::format("sbatch -N4 -t {} -o out --wrap '{}'", minutes, srun() + mishap("stuck")));
    await_hang("1");
  }
  bool ends() const {
    return eventually([&] { return output("squeue -h").empty(); }, 150s);
  }
  static void expect_timeout(const Diagnosed& found) {
    EXPECT_EQ(found["verdict"], "timeout");
    EXPECT_THAT(found.headline(), StartsWith("Job 1 ran out of time while hung"));
    found.expect_culprit(2, "mishaps.c", line("stuck"));
  }
};

TEST_F(EndedByItsTimeLimit, WhileHung) {
  ONLY_IN_FULL_TESTS();
  start_hanging(1);
  ASSERT_TRUE(ends());
  expect_timeout(diagnosis("1"));
  expect_timeout(without_slurm("1"));
}

TEST_F(EndedByItsTimeLimit, ThatWasShortened) {
  ONLY_IN_FULL_TESTS();
  start_hanging(60);
  output("scontrol update job=1 EndTime=now+1");
  ASSERT_TRUE(ends());
  expect_timeout(diagnosis("1"));
  if (run("srun -t 1 printenv SLURM_JOB_END_TIME").status == 0)
    GTEST_SKIP() << "with this Slurm a recording has only the limit as it was at the launch";
  expect_timeout(without_slurm("1"));
}

TEST_F(Ended, ByScancelThoughItsHandlersGoOnToAbort) {
  start_cluster();
  Started job(in_context(srun() + mishap("tidy_up")));
  await_diagnosis("1", [](const Diagnosed& each) { return each["job"]["elapsed_seconds"] > 2; });
  output("scancel 1");
  job.wait();
  const Diagnosed found = diagnosis("1");
  EXPECT_EQ(found["verdict"], "cancelled");
  EXPECT_THAT(found.culprit_ranks(), IsEmpty());
  for (int rank = 0; rank < 4; ++rank)
    EXPECT_EQ(entry_of(found.class_of(rank)["frames"], "tidy_up")["line"], line("tidy_up"));
}

TEST_F(Ended, ByTheLossOfANode) {
  start_cluster("MORE_SETTINGS='SlurmdTimeout=5'");
  write_settings("checkpoint_seconds = 1");
  Started job(
      in_context(srun() + "sh -c 'echo $PPID $$ >pids.$SLURMD_NODENAME; exec " + mishap("compute") + "'"));
  ASSERT_TRUE(
      eventually([&] { return run("jobwake export 1").out.find("main;compute") != std::string::npos; }));
  // All that runs on n3 goes at once, with its spool.
  output(
      fmt::format("kill -KILL $(cat ../cluster/run/n3.pid pids.n3) $(for pid in $(pgrep -f ^{}); do ls -l "
                  "/proc/$pid/fd | grep -q '\\.n3\\.' && echo $pid; done); "
                  "rm ../spool/*/*.n3.*; rm ../cluster/run/n3.pid",
                  collector().native()));
  if (!full_tests()) output("scontrol update node=n3 state=down reason=lost");
  ASSERT_TRUE(eventually([&] { return output("squeue -h -t running").empty(); }, 150s));
  EXPECT_THAT(job.wait().err, HasSubstr("n3 went silent, with rank 2"));
  for (const Diagnosed& found : {diagnosis("1"), without_slurm("1")}) {
    EXPECT_EQ(found["verdict"], "node_failure");
    found.expect_culprit(2, "mishaps.c", line("compute"));
  }
}

TEST_F(Ended, UnprofiledAndKnownToSlurmctld) {
  start_cluster();
  run("srun -J 'a|b' sh -c 'exit 3'; srun sh -c 'kill -SEGV $$'; srun true; sbatch -o out --wrap 'sleep 60'");
  EXPECT_THAT(output("SQUEUE_USERS=daemon jobwake diagnose 1"),
              testing::ContainsRegex("^Job 1 \\(a\\|b\\) failed with exit code 3 .*--profile-calls"));
  EXPECT_EQ(diagnosis("1")["profiled"], false);
  EXPECT_EQ(diagnosis("2")["verdict"], "crash");
  EXPECT_EQ(diagnosis("3")["verdict"], "completed");
  EXPECT_EQ(diagnosis("4")["verdict"], "running");
  output("scancel 4");
  EXPECT_TRUE(eventually([&] { return diagnosis("4")["verdict"] == "cancelled"; }));
  const Outcome unknown = run("jobwake diagnose 99");
  EXPECT_EQ(unknown.status, 1);
  EXPECT_THAT(unknown.err, HasSubstr("there is no recording of job 99"));
}

TEST_F(Ended, UnprofiledAndKnownOnlyToTheAccounting) {
  if (const std::string obstacle = start_with_accounting(); !obstacle.empty()) GTEST_SKIP() << obstacle;
  run("srun sh -c 'exit 3'");
  // Only sacct is left to ask.
  output("mkdir bin; ln -s $(command -v sacct) bin");
  EXPECT_TRUE(eventually([&] {
    return run("PATH=bin:../prefix/bin jobwake diagnose 1")
        .out.starts_with("Job 1 (sh) failed with exit code 3");
  }));
}

}  // namespace jobwake::test
