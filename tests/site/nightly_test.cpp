// `jobwake nightly` on stores of synthetic jobs.

#include <csignal>

#include "lib/recording/framing.hpp"
#include "lib/sys/text.hpp"
#include "tests/support/stocked_store.hpp"

namespace jobwake::test {

using Nightly = StockedStore;

TEST_F(Nightly, CountsAJobThatSpansMidnightOnceAndARunningOneNotYet) {
  add({.job = 1, .start_s = midnight_s - 2 * hour_s});
  add({.job = 1, .start_s = midnight_s + hour_s, .step = "1"});
  add({.job = 2, .start_s = midnight_s - 40 * 24 * hour_s, .seconds = 40 * 24 * hour_s + 1});
  add({.job = 3, .finished = false});
  EXPECT_EQ(nightly("--date 2026-03-09")["totals"]["jobs"], 0);
  EXPECT_EQ(nightly("--date 2026-03-11")["totals"]["jobs"], 0);
  const Json night = nightly();
  EXPECT_EQ(night["totals"]["jobs"], 2);
  EXPECT_NEAR(night["totals"]["core_hours"], 4 * 4 + 4 * 40 * 24, 0.01);
  EXPECT_EQ(night["coverage"]["running_jobs"], 1);
  EXPECT_EQ(night["coverage"]["cluster_jobs"], nullptr);
  EXPECT_EQ(nightly("--since '2026-03-10 01:00' --until 2026-03-10T03:00")["totals"]["jobs"], 1);
  EXPECT_THAT(output("TZ=EST5 jobwake nightly --date 2026-03-09"), HasSubstr("2 profiled jobs"));
}

TEST_F(Nightly, RefusesUnclearTimes) {
  for (const char* options : {"--date 2026-02-30", "--date 03/10/26", "--since tomorrow",
                              "--date today --until now", "--date 20260310", "-- -p x"}) {
    const Outcome outcome = run(std::string("jobwake nightly ") + options);
    EXPECT_EQ(outcome.status, 2) << options;
    EXPECT_THAT(outcome.err, StartsWith("jobwake: ")) << options;
  }
  EXPECT_THAT(run("jobwake nightly --store /nowhere").err, HasSubstr("the store /nowhere is missing"));
}

TEST_F(Nightly, OpensNothingButNewRecordings) {
  for (uint32_t job = 1; job <= 3; ++job) add({job});
  const auto opened = [&] {
    output(
        "PATH=../prefix/bin $(command -v strace) -f -y -e trace=openat -o trace jobwake nightly --date "
        "2026-03-10");
    return output(
        "grep -v O_DIRECTORY trace | grep -oE '[^\"<]*(\\.jwk|split|/binaries/[^\"]*|\\.c)\"' | sort -u");
  };
  EXPECT_THAT(lines_of(opened()), testing::AllOf(testing::SizeIs(3), testing::Each(HasSubstr(".jwk"))));
  const fs::path late = add({4});
  EXPECT_THAT(lines_of(opened()), ElementsAre(late.native() + '"'));
  EXPECT_EQ(opened(), "");
  add({.job = 2, .start_s = midnight_s + 2 * hour_s, .step = "1"});
  EXPECT_NEAR(nightly()["totals"]["core_hours"], 20, 0.01);
}

TEST_F(Nightly, HasASoundCacheAfterKillsRacesAndDamage) {
  for (uint32_t job = 1; job <= 150; ++job) add({.job = job, .seconds = job});
  const std::string command = "jobwake nightly --date 2026-03-10 --format json";
  const std::string expected = output(command + " --cache elsewhere");
  EXPECT_EQ(Json::parse(expected)["totals"]["jobs"], 150);
  for (int kill = 0; kill < 3; ++kill) {
    const size_t before = files_under(store()).size();
    Started killed(in_context(command + " >/dev/null"));
    for (const Instant end = Clock::now() + 2s; files_under(store()).size() == before && Clock::now() < end;)
      continue;
    ::kill(-killed.pid(), SIGKILL);
  }
  EXPECT_EQ(output(command), expected);
  output("rm -r ../store/*/nightly; " + command + " >a & " + command + " >b; wait $!");
  EXPECT_EQ(read_text(work() / "a"), expected);
  EXPECT_EQ(read_text(work() / "b"), expected);
  output(
      "cd ../store/*/nightly/*; truncate -s 40 *.1; truncate -s 0 *.2; printf x | dd of=$(echo *.3) bs=1 "
      "seek=60 conv=notrunc");
  EXPECT_EQ(output(command), expected);
}

TEST_F(Nightly, ListsAndSkipsWhatIsDamagedOversizedOrForged) {
  const fs::path good = add({1});
  const auto spoil = [&](uint32_t job, const std::string& how) {
    output("file=" + add({job}).native() + "; " + how);
  };
  spoil(2, "truncate -s -200 $file");
  spoil(3, "echo nonsense >$file");
  spoil(4, "truncate -s 5G $file");
  spoil(5, "rm $file; mkfifo $file");
  spoil(6, "ln -sf " + good.native() + " $file");
  spoil(7, "cp " + good.native() + " $file");
  add({8}, [](Recording& forged) { forged.step->allocated_cpus = 4'000'000'000; });
  add({9}, [](Recording& forged) { forged.exits[0].time_us = UINT64_MAX; });
  std::string bomb = read_text(add({10}));
  std::string frame;
  append_frame(frame, std::string(max_frame_content_bytes, '\0'));
  for (int copy = 0; copy < 100; ++copy) bomb += frame;
  write_text(add({10}), bomb);
  output("cp " + good.native() + " " + good.parent_path().native() + "/copy.jwk");

  const Json night = nightly();
  EXPECT_EQ(night["totals"]["jobs"], 1);
  EXPECT_NEAR(night["totals"]["core_hours"], 4, 0.01);
  const std::string skipped = night["coverage"]["skipped"].dump();
  for (int job = 1; job <= 10; ++job) EXPECT_THAT(skipped, HasSubstr(fmt::format("2026-03-10/{}/", job)));
}

TEST_F(Nightly, SaysSoIfAllOfADayIsDamaged) {
  output("echo nonsense >" + add({1}).native());
  const std::string text = output("jobwake nightly --date 2026-03-10");
  EXPECT_THAT(text, HasSubstr("No job of that time could be read: 1 file skipped"));
  EXPECT_THAT(text, Not(HasSubstr("No profiled job")));
}

TEST_F(Nightly, ChargesAFileToItsOwnerAloneAndShowsAUserTheirOwn) {
  ONLY_AS_ROOT();
  for (uint32_t job = 1; job <= 3; ++job) add({job});
  // A directory with daemon's name is nobody's; one with nobody's has a file of daemon's.
  output(
      "cd ../store; mkdir -p {daemon,nobody}/2026-03-10; mv root/2*/1 daemon/2*/; mv root/2*/2 nobody/2*/; "
      "chown -R nobody daemon nobody; chown daemon nobody/*/*/*; chmod -R a+rX .");
  const Json night = nightly();
  EXPECT_EQ(night["by_user"].size(), 2);
  EXPECT_THAT(night["by_user"].dump(), Not(HasSubstr("daemon")));
  EXPECT_THAT(night["coverage"]["skipped"].dump(),
              HasSubstr("it belongs to daemon, but lies in a directory of nobody's"));
  EXPECT_THAT(output(as_user("bin") + "jobwake nightly --date 2026-03-10"),
              HasSubstr("Jobs of bin, 2026-03-10\nNo profiled job"));
}

TEST_F(Nightly, KeepsUsersTextAsText) {
  const std::string markup = "=1+1,\"</td><img src=x onerror=alert(1)>\033[2J\xff\n";
  add({}, [&](Recording& job) {
    job.step->account = job.processes[0].program = markup.substr(0, 6) + markup.substr(10);
    job.step->partition = markup;
  });
  const std::string command = "jobwake nightly --date 2026-03-10 --format ";
  EXPECT_THAT(output(command + "html"),
              testing::AllOf(Not(HasSubstr("<img")), HasSubstr("&quot;&lt;/td&gt;&lt;img")));
  EXPECT_THAT(output(command + "text"), Not(HasSubstr("\033")));
  EXPECT_THAT(output(command + "csv"), HasSubstr("\npartition,\"'=1+1,\"\"</td>"));
  EXPECT_THAT(nightly()["by_partition"][0]["name"].get<std::string>(), StartsWith("=1+1,\"</td>"));
}

TEST_F(Nightly, CountsIdleGpusAndTakesTheirCensus) {
  add({}, [](Recording& job) {
    job.progress->gpu_driver_loaded = true;
    for (uint32_t index = 0; index < 2; ++index)
      job.gpus.push_back({index, std::to_string(index), true, "H100", "sm_90", 0, true, 3'600'000'000,
                          index * 1'800'000'000ULL});
  });
  const Json night = nightly();
  EXPECT_NEAR(night["totals"]["gpu_hours"], 2, 0.01);
  EXPECT_NEAR(night["totals"]["idle_gpu_hours"], 1.5, 0.01);
  EXPECT_EQ(night["census"].at(0)["name"], "sm_90 H100");
  EXPECT_THAT(night["concerns"].dump(), HasSubstr("gpus_idle"));
}

TEST_F(Nightly, TakesACensusOfLibrariesThatNoSampleFellIn) {
  output(
      "cp " + built("programs/liba.so").native() +
      " libopenblas.so.0.3; jobwake run -- /usr/bin/env LD_PRELOAD=$PWD/libopenblas.so.0.3 /bin/sleep 0.3");
  const Json census = nightly("--since yesterday")["census"];
  ASSERT_EQ(census.size(), 1);
  EXPECT_EQ(census[0]["kind"], "blas");
  EXPECT_EQ(census[0]["name"], (work() / "libopenblas.so.0.3").native());
}

}  // namespace jobwake::test
