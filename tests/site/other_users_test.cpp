// What one user does to their part of the store and the spool costs the others nothing.

#include "tests/support/cluster.hpp"
#include "tests/support/pruned_store.hpp"

namespace jobwake::test {

class OtherUsers : public PrunedStore {
 protected:
  void SetUp() override {
    ONLY_AS_ROOT();
    PrunedStore::SetUp();
  }

  /// Jobs 1 and 2, the oldest of all, are daemon's.
  void add_victims_jobs() const {
    for (uint32_t job = 1; job <= 2; ++job) add({job, days_ago(30)}, padded_to(100 << 10));
    give_to("daemon", "1 2");
  }
};

TEST_F(OtherUsers, JunkCostsNoOneElseAJob) {
  add_victims_jobs();
  add({3, days_ago(1)}, without_binary);
  give_to("nobody", "3");
  output(
      "cd ../store; mv root/binaries nobody; cd nobody/binaries; truncate -s 3T sparse *; "
      "head -c 2M /dev/urandom | tee real ../2*/3/real >0123456789abcdef; chown -R nobody .");
  EXPECT_THAT(prune("--max-size 400K")["removed_jobs"], IsEmpty());
  // A real binary under its right name, with a long tail.
  output(
      "cd ../store/nobody/binaries; for file in ?????????????????*; do head -c 2M /dev/urandom | "
      "dd of=$file bs=1M seek=1 status=none; done");
  EXPECT_EQ(prune("--max-size 400K")["removed_binaries"], 1);
  EXPECT_EQ(jobs_left(), "1 2 3\n");
}

TEST_F(OtherUsers, WhoHoldsTheMostGivesFirstWhateverTheirJobsClaim) {
  add_victims_jobs();
  for (uint32_t job = 3; job <= 5; ++job) add({job, days_ago(1)}, padded_to(300 << 10));
  give_to("nobody", "3 4 5");
  prune("--max-size 600K");
  EXPECT_EQ(jobs_left(), "1 2 5\n");

  add({.job = 6, .start_s = days_ago(0), .finished = false}, padded_to(900 << 10));
  give_to("nobody", "6");
  EXPECT_THAT(prune("--max-size 600K")["notes"].dump(), HasSubstr("the store stays at"));
  EXPECT_EQ(jobs_left(), "1 2 6\n");
}

TEST_F(OtherUsers, TimesInTheFutureSaveNoJob) {
  add_victims_jobs();
  add({3, days_ago(50)}, padded_to(100 << 10));
  add({.job = 4, .start_s = days_ago(40), .finished = false}, padded_to(100 << 10));
  give_to("nobody", "3 4");
  output("rm -r ../store/root; touch -d 'next year' ../store/nobody/*/*/*");
  prune("--max-size 350K");
  EXPECT_EQ(jobs_left(), "1 2 4\n");
  prune("--older-than 35d");
  EXPECT_EQ(jobs_left(), "1 2\n");
}

TEST_F(OtherUsers, NeitherASubdirectoryNorAChmodStopsPruneOrFalsifiesItsSums) {
  for (uint32_t job = 1; job <= 4; ++job) add({job, days_ago(30)});
  give_to("daemon", "1");
  give_to("nobody", "2 3");
  give_to("bin", "4");
  const uint64_t bytes = std::stoul(output("rm -r ../store/root; cat ../store/*/*/*/* | wc -c"));
  output(
      "cd ../store; (cd daemon/*/1; mkdir more; head -c 1M /dev/urandom >more/data); "
      "chmod 0 nobody/*/2/* nobody/*/3 nobody; chmod 555 bin/*/4");
  const Outcome of_admin = run(as_user("sys", "adm") + "jobwake prune");
  EXPECT_EQ(of_admin.status, 0) << of_admin.err;
  EXPECT_THAT(of_admin.out, HasSubstr("nobody cannot be read, so what is in there stays"));
  const Json outcome = prune("--max-size 0");
  EXPECT_EQ(outcome["removed_jobs"].size(), 4);
  EXPECT_EQ(outcome["freed_bytes"], bytes);
  EXPECT_EQ(outcome["other_bytes"], 1 << 20);
  EXPECT_EQ(files_under(store()).size(), 1);
}

TEST_F(OtherUsers, NodesThatAreOnlyClaimedAreNotListedOneByOne) {
  const auto claim = [&](uint32_t job, uint32_t nodes) {
    add({.job = job, .nodes = nodes}, [](Recording& forged) {
      forged.step->environment = {"SLURM_JOB_NODELIST=" + forged.step->node_list,
                                  fmt::format("SLURM_JOB_CPUS_PER_NODE=4(x{})", forged.step->node_count)};
    });
  };
  const auto peak_bytes = [&] { return run("jobwake nightly --date 2026-03-10").peak_rss_bytes; };
  claim(1, 200);
  const uint64_t usual_bytes = peak_bytes();
  EXPECT_THAT(nightly()["coverage"].dump(), HasSubstr("n[10-99]"));
  claim(2, 499'999);
  claim(3, 65'000);
  EXPECT_LT(peak_bytes(), usual_bytes + (4 << 20));
  EXPECT_EQ(nightly()["totals"]["jobs"], 3);
}

TEST_F(OtherUsers, TakenNamesKeepNoOneFromRecordingOrReading) {
  const auto take_names = [&](const std::string& stem) {
    output(
        fmt::format("{0}sh -c 'umask 077; mkdir {1}; seq -f {1}~%g 10050 | xargs mkdir'", as_user(), stem));
  };
  take_names("../spool/jobwake-$(id -u daemon)");
  take_names("../store/daemon");
  take_names("../store/sys");
  const std::string victim = as_user("daemon") + "jobwake ";
  for (int job = 0; job < 2; ++job)
    EXPECT_THAT(run(victim + "run -- true").err, Not(HasSubstr("not profiled")));
  EXPECT_EQ(output("find ../store ../spool -maxdepth 1 -user daemon | wc -l"), "2\n");
  EXPECT_EQ(Json::parse(output(victim + "list --format json"))["jobs"].size(), 2);
  const Json night =
      Json::parse(output(as_user("sys", "adm") + "jobwake nightly --format json --since yesterday"));
  EXPECT_EQ(night["totals"]["jobs"], 2);
  EXPECT_EQ(night["coverage"]["skipped"].size(), 1);

  // A recording that is left in the spool is found after the names have been freed.
  run(victim + "run --store /proc/none -- true");
  output("rmdir ../spool/jobwake-$(id -u daemon); " + as_user("daemon") +
         "mkdir ../spool/jobwake-$(id -u daemon)");
  EXPECT_THAT(lines_of(output(victim + "recover")), ElementsAre(HasSubstr("/store/daemon~")));
  EXPECT_THAT(output(victim + "report last"), HasSubstr("(true) completed"));
}

TEST_F(OtherUsers, WithoutSlurmAnIdOfSeveralUsersIsSaidToBeSo) {
  add({1});
  give_to("daemon", "1");
  EXPECT_THAT(output("jobwake report 1"),
              testing::AllOf(HasSubstr(". It is daemon's job.\n"), Not(HasSubstr("several"))));
  add({1, midnight_s + 5 * hour_s});
  give_to("nobody", "1");
  EXPECT_THAT(notes("1"),
              HasSubstr("several users have recorded a job 1: daemon (--run 1), nobody (--run 2)"));
  EXPECT_THAT(output(as_user("daemon") + "jobwake report 1"), Not(HasSubstr("It is daemon")));
}

using OtherUsersOnCluster = Cluster;

TEST_F(OtherUsersOnCluster, AnIdMeansTheJobOfTheUserWhomSlurmNames) {
  ONLY_AS_ROOT();
  output(as_user("daemon") + "srun --profile-calls true");
  Recording forged = only_recording();
  forged.step->job_name = "forged";
  forged.step->started_unix_us += 1'000'000;
  put_in_store(store(), *forged.step, encode_snapshot(forged));
  output("mv ../store/{root,nobody}; chown -R nobody ../store/nobody");
  EXPECT_THAT(output("jobwake report 1"), testing::ContainsRegex("^Job 1.0 .true[^\n]* It is daemon's job"));
  EXPECT_THAT(output("jobwake diagnose 1"), testing::AllOf(HasSubstr("exited with 0. It is daemon's job."),
                                                           HasSubstr("Slurm has it as daemon's")));
  EXPECT_THAT(output("jobwake report 1 --run 2"),
              testing::ContainsRegex("^Job 1.0 .forged[^\n]* It is nobody's job"));
  output("rm -r ../store/daemon");
  EXPECT_THAT(notes("1"), HasSubstr("Slurm has it as daemon's, who has no recording of it"));
}

}  // namespace jobwake::test
