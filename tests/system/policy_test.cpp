// What a site decides for its users.

#include "tests/support/cluster.hpp"

namespace jobwake::test {

class SitePolicy : public Cluster {
 protected:
  void SetUp() override { start_cluster("MORE_SETTINGS='PartitionName=gpu-a Nodes=ALL State=UP'"); }
  size_t recorded_jobs() const { return Json::parse(output("jobwake list --format json"))["jobs"].size(); }
};

TEST_F(SitePolicy, ProfilesChosenPartitionsAndAccountsQuietlyAtALowRate) {
  write_settings("[policy]\npartitions = ['gpu*']\naccounts = ['physics']\nhz = 7");
  EXPECT_EQ(run("srun true; srun -A chemistry true; srun -p gpu-a --profile-calls=off true").err, "");
  EXPECT_EQ(recorded_jobs(), 0);
  for (const std::string options : {"-p gpu-a", "-A physics"}) {
    EXPECT_EQ(run("srun " + options + " true").err, "");
    EXPECT_EQ(report()["coverage"]["hz"], 7);
  }
  EXPECT_EQ(recorded_jobs(), 2);
  EXPECT_THAT(run("srun -p gpu-a --profile-calls true").err, HasSubstr("jobwake report"));
  EXPECT_EQ(report()["coverage"]["hz"], 101);

  output("sbatch_and_wait -p gpu-a -o out --wrap 'srun true'");
  EXPECT_EQ(read_text(work() / "out"), "");
  EXPECT_EQ(report()["job"]["steps"].size(), 2);
  output("sbatch_and_wait -p gpu-a --profile-calls=off -o out --wrap 'srun true'");
  EXPECT_EQ(recorded_jobs(), 4);

  EXPECT_THAT(run("srun -p gpu-a " + program("crashes") + " segv").err,
              HasSubstr("died of SIGSEGV at address 0x8 in segv"));
  EXPECT_THAT(our_lines(run("srun ./crashes segv").err), IsEmpty());
}

TEST_F(SitePolicy, KeepsItsFaultsFromThoseWhoHaveNotAsked) {
  write_settings("[policy]\npartitions = ['*']");
  output("rm -r ../spool; touch ../spool");
  EXPECT_EQ(run("srun true").err, "");
  write_settings("[policy]\npartitions = 'all'");
  EXPECT_EQ(run("srun true").err, "");
  EXPECT_THAT(run("srun --profile-calls true").err, HasSubstr("'partitions' in [policy] must be a list"));
}

TEST_F(SitePolicy, LimitsTheRateAndKeepsCommandLinesOut) {
  write_settings("[policy]\nmax_hz = 50\nrecord_command_lines = false");
  EXPECT_THAT(run("srun --profile-calls=hz=1000 echo hunter2").err,
              HasSubstr("sampling at 50 Hz, the site's highest rate"));
  EXPECT_EQ(report()["coverage"]["hz"], 50);
  EXPECT_THAT(report()["job"]["steps"][0]["command"], ElementsAre(testing::Truly([](const Json& word) {
                return word.get<std::string>().ends_with("echo");
              })));
}

TEST_F(SitePolicy, LeavesNamedProgramsAlone) {
  write_settings("[policy]\nleave_alone = ['spl*']");
  EXPECT_THAT(lines_of(run("srun --profile-calls " + program("split") + " 0.1 0").err),
              ElementsAre(HasSubstr("the site leaves split alone")));
  EXPECT_EQ(recorded_jobs(), 0);
  output(
      "srun --profile-calls sh -c './split 0.3 0.5 & sleep 0.3; grep SigCgt /proc/$!/status >caught; wait; " +
      program("behaviours") + " exec_work'");
  EXPECT_THAT(read_text(work() / "caught"), HasSubstr("0000000000000000"));
  EXPECT_EQ(folded().seconds("phase_a") + folded().seconds("nap"), 0);
  EXPECT_GT(folded().seconds("exec_work"), 0.3);
  EXPECT_THAT(notes(), HasSubstr("split has no call paths, because the site leaves it alone"));
}

TEST_F(SitePolicy, LeavesAProgramAloneUpToItsExec) {
  write_settings("[policy]\nleave_alone = ['hush']");
  write_text(work() / "spin", "for ((i = 0; i < 200000; i++)); do :; done; exec sleep 0.5");
  output("cp /bin/bash hush && jobwake run --hz 499 -- env ./hush spin");
  EXPECT_GT(report()["totals"]["cpu_seconds"], 0.1);
  EXPECT_THAT(folded().text(), testing::AllOf(HasSubstr("nanosleep"), Not(HasSubstr("execute_command"))));
}

TEST_F(SitePolicy, TurnsEverythingOffFromTheNextStep) {
  write_settings("[policy]\npartitions = ['*']");
  output(
      "sbatch_and_wait -o out --wrap 'srun true; echo enabled = false >>../prefix/etc/jobwake.toml; srun "
      "env; srun --profile-calls true'");
  EXPECT_EQ(report("1")["job"]["steps"].size(), 2);
  EXPECT_THAT(read_text(work() / "out"), Not(HasSubstr("LD_PRELOAD")));
  EXPECT_THAT(our_lines(read_text(work() / "out")),
              ElementsAre(HasSubstr("the site has turned profiling off")));
  const Outcome local = run("jobwake run -- sh -c 'exit 7'");
  EXPECT_EQ(local.status, 7);
  EXPECT_EQ(recorded_jobs(), 1);
}

}  // namespace jobwake::test
