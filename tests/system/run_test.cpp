// `jobwake run`: the command's own behaviour, and what is recorded of it.

#include <csignal>

#include "lib/frames/activity.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using LocalRun = Sandbox;

TEST_F(LocalRun, PassesOnStreamsArgumentsAndExitStatus) {
  const Outcome outcome =
      run("echo in | jobwake run -- sh -c 'cat; echo \"$@\" >&2; exit 7' sh --hz -- 'a b' ''");
  EXPECT_EQ(outcome.status, 7);
  EXPECT_EQ(outcome.out, "in\n");
  EXPECT_THAT(outcome.err, StartsWith("--hz -- a b \njobwake: Job run-"));
  EXPECT_EQ(report()["ranks"][0]["exit_code"], 7);
  EXPECT_EQ(output("jobwake run --hz 50 echo -n a -- --help"), "a -- --help");
}

TEST_F(LocalRun, PassesOnASignalAndEndsByIt) {
  Started job(in_context("exec jobwake run -- " + program("behaviours") + " forever"));
  ASSERT_TRUE(eventually([&] { return fs::exists(work() / "progress.0"); }));
  ::kill(job.pid(), SIGTERM);
  EXPECT_EQ(job.wait().signal, SIGTERM);
  EXPECT_EQ(report()["job"]["signal"], SIGTERM);
}

TEST_F(LocalRun, NamesACommandThatCannotRun) {
  const Outcome outcome = run("jobwake run -- ./missing");
  EXPECT_EQ(outcome.status, 127);
  EXPECT_EQ(outcome.err, "jobwake: cannot run ./missing: No such file or directory\n");
}

TEST_F(LocalRun, UsesTheUsersStateDirectoryWithoutSettings) {
  fs::remove(settings_file());
  output(as_user() + "jobwake run -- true");
  const auto files = files_under(work() / ".local/state/jobwake");
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(fs::status(files.front()).permissions(), fs::perms(0600));
  EXPECT_THAT(output(as_user() + "jobwake list"), HasSubstr("completed  true"));

  output("XDG_STATE_HOME=$PWD/state jobwake run -- true");
  EXPECT_EQ(files_under(work() / "state/jobwake").size(), 1);
}

TEST_F(LocalRun, RecordsWhatLaterReportsNeed) {
  output("OMP_NUM_THREADS=3 SECRET=hunter2 taskset -c 0 jobwake run -- " + program("split") + " 1.5 1");
  const Recording recording = only_recording();
  EXPECT_THAT(recording.step->command, ElementsAre("./split", "1.5", "1"));
  EXPECT_THAT(recording.step->environment, Contains("OMP_NUM_THREADS=3"));
  EXPECT_THAT(recording.step->environment, Not(Contains(HasSubstr("hunter2"))));
  EXPECT_THAT(recording.tasks.at(0).cpus, ElementsAre(0));
  EXPECT_THAT(recording.threads.at(0).cpus, ElementsAre(0));
  EXPECT_EQ(recording.processes.at(0).program, work() / "split");
  EXPECT_EQ(recording.modules.at(0).path, work() / "split");
  EXPECT_THAT(output("readelf -n split"), HasSubstr("Build ID: " + recording.modules.at(0).build_id + "\n"));

  std::array<uint64_t, activity_count> timeline_ms{};
  for (const TimelineBucket& bucket : recording.timelines.at(0).buckets) {
    for (size_t i = 0; i < bucket.activity_ms.size(); ++i) timeline_ms[i] += bucket.activity_ms[i];
  }
  EXPECT_NEAR(timeline_ms[static_cast<size_t>(Activity::compute)], 1500, 100);
  EXPECT_NEAR(timeline_ms[static_cast<size_t>(Activity::other_blocking)], 1000, 100);

  // It computed at first, and slept for a second after the CPU time.
  const auto asleep =
      std::find_if(recording.sightings.rbegin(), recording.sightings.rend(), [&](const Sighting& each) {
        return recording.sites.modules[recording.paths.sites[each.path]] == wait_module;
      });
  ASSERT_NE(asleep, recording.sightings.rend());
  const Sighting& first = recording.sightings.front();
  EXPECT_NE(recording.sites.modules[recording.paths.sites[first.path]], wait_module);
  EXPECT_LT(first.seen_us, asleep->seen_us);
  EXPECT_GT(asleep->seen_us, 1'500'000 + 1'000'000 - 400'000);
}

TEST_F(LocalRun, CountsWhatItLostWhileItWasStopped) {
  // The kernel tells of a CPU's losses only with the next sample there.
  Started job(in_context("exec jobwake run --hz 1000 -- taskset -c 0 " + program("behaviours") + " forever"));
  const auto used_seconds = [&] { return std::atof(read_text(work() / "progress.0").c_str()); };
  const auto let_it_use = [&](double seconds) {
    const double goal = used_seconds() + seconds;
    return eventually([&] { return used_seconds() >= goal; });
  };
  ASSERT_TRUE(let_it_use(0.1));
  const pid_t pid = collector_pids().at(0);
  ::kill(pid, SIGSTOP);
  ASSERT_TRUE(let_it_use(0.6));
  ::kill(pid, SIGCONT);
  ASSERT_TRUE(let_it_use(0.2));
  ::kill(job.pid(), SIGTERM);
  job.wait();
  const Json coverage = report()["coverage"];
  EXPECT_GT(coverage["lost_samples"], 400);
  EXPECT_NEAR(coverage["unsampled_cpu_seconds"], coverage["lost_samples"].get<double>() / 1000, 0.15);
}

}  // namespace jobwake::test
