// `jobwake prune`, and the packs that it makes.

#include "tests/support/cluster.hpp"
#include "tests/support/pruned_store.hpp"

namespace jobwake::test {

using Prune = PrunedStore;

TEST_F(Prune, ByAgeKeepsRunningJobsAndTheBinariesThatKeptJobsNeed) {
  add({1, days_ago(40)});
  add({2, days_ago(20)});
  add({3, days_ago(10)}, without_binary);
  output("touch -d '50 days ago' ../store/*/binaries/*");
  const fs::path running = add({.job = 4, .start_s = days_ago(45), .finished = false}, without_binary);
  output("touch -d '2 days ago' " + running.native());

  const std::string before = everything();
  EXPECT_THAT(output("jobwake prune --older-than '30 days' --dry-run"),
              testing::ContainsRegex("Would remove 1 job and 0 kept(.*\n)*  1 .* age"));
  EXPECT_EQ(everything(), before);
  EXPECT_EQ(prune("--older-than 30d")["removed_binaries"], 0);
  EXPECT_EQ(jobs_left(), "2 3 4\n");
  EXPECT_EQ(prune("--older-than 2w")["removed_binaries"], 1);
  EXPECT_EQ(prune("--older-than 0")["running_jobs"], 1);
  EXPECT_EQ(jobs_left(), "4\n");
  EXPECT_EQ(lines_of(output("ls -d ../store/*/2*")).size(), 1);
}

TEST_F(Prune, BySizeTakesTheOldestOfEachUserAndThenOfAll) {
  ONLY_AS_ROOT();
  output("rm -r ../store/*/binaries");
  for (uint32_t job = 1; job <= 6; ++job) add({job, days_ago(10 - job)}, padded_to(100 << 10));
  output("cd ../store; cp -a root nobody; chown -R nobody nobody; rm -r nobody/*/[2-5] root/*/[16]");
  EXPECT_EQ(prune("--max-user-size 350K")["removed_jobs"].at(0)["limit"], "user_size");
  EXPECT_EQ(jobs_left(), "1 3 4 5 6\n");
  const Json outcome = prune("--max-size '0.35 MiB'");
  EXPECT_EQ(jobs_left(), "4 5 6\n");
  EXPECT_EQ(outcome["kept_bytes"], std::stoi(output("cat ../store/*/*/*/* | wc -c")));
  output(as_user("nobody") + "jobwake prune --older-than 1d");
  EXPECT_EQ(jobs_left(), "4 5\n");
}

TEST_F(Prune, RefusesALimitThatCouldMeanTwoThings) {
  add({});
  for (const char* options : {"--older-than 30", "--older-than 3m", "--older-than -1d", "--max-size 500",
                              "--max-size 1,5T", "--max-user-size ''", "--older-than nand"})
    EXPECT_EQ(run(std::string("jobwake prune ") + options).status, 2) << options;
  EXPECT_EQ(jobs_left(), "1\n");
}

TEST_F(Prune, FollowsNoLink) {
  const fs::path file = add({});
  output(
      fmt::format("mkdir -p outside/2020-01-01/7; touch -d 2020-01-01 outside/2020-01-01/7/a.jwk outside/b; "
                  "cd {}; ln -s ~/outside/b c.jwk; touch -hd 2020-01-01 c.jwk; "
                  "ln -s ~/outside/2020-01-01/7 ../8; ln -s ~/outside/2020-01-01 ../../2020-01-02; ln -s "
                  "~/outside ../../cubins; ln -s ~/outside ../../nightly; ln -s ~/outside ../../../other",
                  file.parent_path().native()));
  output("jobwake prune --max-size 0");
  EXPECT_FALSE(fs::exists(file));
  EXPECT_EQ(files_under(work() / "outside").size(), 2);
}

TEST_F(Prune, PacksAJobSoThatEveryCommandReadsItAsBefore) {
  for (uint32_t node = 1; node <= 3; ++node) add({.node = node, .nodes = 4});
  const std::string reading =
      "jobwake list; for command in report diagnose; do jobwake $command 1 --format json; done; jobwake "
      "export 1; jobwake nightly --date 2026-03-10";
  const std::string before = output(reading);
  EXPECT_EQ(prune("")["packed_files"], 3);
  EXPECT_EQ(output("ls ../store/*/2*/1"), "packed.jwk\n");
  EXPECT_EQ(output(reading), before);

  // A late file, and one that a killed prune has left beside its pack.
  add({.node = 4, .nodes = 4});
  const fs::path left = add({.node = 1, .nodes = 4});
  EXPECT_EQ(report("1")["coverage"]["ranks_recorded"], 4);
  write_text(left.parent_path() / "damaged.jwk", "nonsense");
  EXPECT_EQ(prune("")["packed_files"], 2);
  EXPECT_EQ(output("ls ../store/*/2*/1"), "damaged.jwk\npacked.jwk\n");
  EXPECT_EQ(report("1")["coverage"]["ranks_recorded"], 4);
  EXPECT_EQ(prune("")["packed_files"], 0);

  output("cd ../store/*/2*/1; truncate -s $(($(wc -c <packed.jwk) / 2 + 100)) packed.jwk");
  EXPECT_EQ(report("1")["coverage"]["ranks_recorded"], 2);
}

TEST_F(Prune, StillReadsThePackOfFormat1) {
  EXPECT_EQ(report(SOURCE_DIR "/tests/fixtures/pack-1/packed.jwk")["coverage"]["ranks_recorded"], 2);
}

using PruneOnCluster = Cluster;

TEST_F(PruneOnCluster, KeepsAJobBetweenItsStepsAndPacksForTheOwner) {
  ONLY_AS_ROOT();
  output(as_user() + "srun -N2 --profile-calls true");
  Started job(
      in_context(as_user() + "salloc -N2 sh -c 'srun --profile-calls true; touch between; sleep 600'"));
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "between"); }));
  EXPECT_THAT(output(as_user("daemon", "adm") + "jobwake prune"),
              HasSubstr("1 job of other users could be packed, but only by root"));
  output("jobwake prune");
  EXPECT_EQ(output("stat -c '%U %G %a' ../store/*/*/1/*"), "nobody adm 640\n");
  EXPECT_THAT(output(as_user() + "jobwake report 1"), HasSubstr("2 of 2 ranks recorded"));
  EXPECT_THAT(output(as_user("daemon", "adm") + "jobwake prune --max-size 0"),
              HasSubstr("which running jobs may need"));
  EXPECT_THAT(lines_of(output("cd ../store; ls */*/*/*")),
              ElementsAre(HasSubstr("/2/0.n1."), HasSubstr("/2/0.n2.")));
}

}  // namespace jobwake::test
