// Known answers for how a thread's wall time is split, and where each part is shown.

#include "tests/support/sandbox.hpp"

namespace jobwake::test {

using Time = EachSource;
WITH_EACH_SOURCE(Time);

TEST_P(Time, SplitsAsPlantedWithoutRoot) {
  const Outcome outcome = run(as_user() + jobwake_run() + program("split") + " 4 1");
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  expect_split(folded(), 1);
  const Json all = report();
  EXPECT_EQ(all["coverage"]["source"], GetParam());
  EXPECT_EQ(all["coverage"]["lost_samples"], 0);
  EXPECT_GE(all["coverage"]["complete_path_share"], 0.995);
  EXPECT_NEAR(all["totals"]["cpu_seconds"], 4, 0.08);
  EXPECT_EQ(all["blocking"][0]["function"], "nap");
  EXPECT_EQ(all["blocking"][0]["line"], line_of("split.c", "return nanosleep"));
  EXPECT_GT(all["cost"]["collector_cpu_seconds"], 0);
  EXPECT_GT(all["cost"]["collector_peak_rss_bytes"], 0);
  EXPECT_THAT(all["findings"], IsEmpty());
}

TEST_P(Time, FollowsThreadsForksAndExecs) {
  // Two workers, as on a larger machine.
  write_settings("[collector]\ncpus_per_worker = 1");
  output(jobwake_run() + program("behaviours") + " family");
  const Folded cpu = folded("last --metric cpu");
  for (const char* path : {"thread_work;burn", "main;family;fork_work;burn", "main;exec_work;burn"}) {
    EXPECT_NEAR(cpu.seconds(path), 0.4, 0.04) << path << '\n' << cpu.text();
  }
  EXPECT_EQ(report()["ranks"][0]["processes"], 3);
  EXPECT_EQ(report()["ranks"][0]["threads"], 4);
}

TEST_P(Time, FollowsAnExecByASecondThread) {
  output(jobwake_run() + program("behaviours") + " thread_exec");
  EXPECT_NEAR(folded().seconds("main;exec_work;burn"), 0.4, 0.04);
}

TEST_P(Time, KeepsOneSmallFileForACrowdOfThreadsAndProcesses) {
  output(jobwake_run() + program("behaviours") + " crowd");
  EXPECT_EQ(report()["ranks"][0]["processes"], 1001);
  EXPECT_EQ(report()["ranks"][0]["threads"], 1501);
  EXPECT_LT(only_recording().threads.size(), 300);
}

TEST_P(Time, AddsUpToWallTimeWhenThreadsShareACpu) {
  output(jobwake_run() + "taskset -c 0 " + program("behaviours") + " two_threads");
  const Json all = report();
  const Json rank = all["ranks"][0];
  // Each waits while the other runs. The last tenth of a second before a thread's exit may go unobserved.
  EXPECT_NEAR(rank["seconds"]["compute"], 0.8, 0.05);
  EXPECT_GT(rank["seconds"]["cpu_wait"].get<double>() + rank["seconds"]["unobserved"].get<double>(), 0.7);
  EXPECT_GT(rank["seconds"]["cpu_wait"], 0.6);
  EXPECT_NEAR(folded().total_seconds(), rank["thread_seconds"], 0.001);
  EXPECT_NEAR(rank["thread_seconds"], 3 * all["job"]["elapsed_seconds"].get<double>(), 0.25);
  EXPECT_EQ(all["findings"][0]["id"], "too_many_threads");
}

TEST_P(Time, DividesShortWaitsBetweenTheirPlaces) {
  output(jobwake_run() + program("behaviours") + " alternate");
  const Folded wall = folded();
  // About 250 looks give a standard error of 3 points.
  EXPECT_NEAR(wall.seconds("wait_briefly") / wall.total_seconds(), 0.25, 0.13) << wall.text();
  EXPECT_GT(wall.seconds("main;alternate") / wall.total_seconds(), 0.9) << wall.text();
}

TEST_P(Time, FindsTheCallersOfABlockedThreadWithoutItsFramePointer) {
  output(jobwake_run() + program("split_unoptimised") + " 0 0.5");
  EXPECT_NEAR(folded().seconds("main;nap"), 0.5, 0.025);
  EXPECT_EQ(folded().seconds("[incomplete];nap"), 0);
}

TEST_P(Time, IsNotMisledByStaleReturnAddresses) {
  output(jobwake_run() + program("behaviours") + " stale_frames");
  const Folded wall = folded();
  EXPECT_NEAR(wall.seconds("main;stale_frames;sleep_above_alloca"), 0.5, 0.025) << wall.text();
}

TEST_P(Time, GivesNoCallersRatherThanStaleOnes) {
  output(jobwake_run() + program("behaviours") + " stale_pointers");
  const Folded wall = folded();
  EXPECT_NEAR(wall.seconds("[incomplete];sleep_above_alloca") +
                  wall.seconds("main;stale_pointers;sleep_above_alloca"),
              0.5, 0.025)
      << wall.text();
}

TEST_P(Time, FindsTheCallersOfUnoptimisedFunctionsThatWereCalledThroughPointers) {
  output(jobwake_run() + program("hazards_unoptimised") + " block_once");
  EXPECT_NEAR(folded().seconds("main;block_once;in_poll"), 0.3, 0.045) << folded().text();
}

TEST_P(Time, UnwindsThroughASignalHandler) {
  output(jobwake_run() + program("behaviours") + " in_handler");
  EXPECT_NEAR(folded().seconds("[signal frame];on_signal;burn"), 0.4, 0.04);
  EXPECT_NEAR(folded().seconds("main;in_handler"), 0.4, 0.04);
}

TEST_P(Time, CountsIoWithItsBytesAndPeakMemory) {
  output(jobwake_run() + program("behaviours") + " input_output");
  const Json all = report();
  EXPECT_LT(all["time"]["io"]["seconds"], 0.3);
  const Json wait = entry_of(all["idle"], "read_slow_pipe");
  EXPECT_GT(wait["seconds"], 0.55);
  EXPECT_EQ(wait["blocked_in"], "read");
  EXPECT_EQ(wait["channel"], "pipe");
  EXPECT_EQ(all["ranks"][0]["written_bytes"], 8 << 20);
  EXPECT_NEAR(all["ranks"][0]["peak_rss_bytes"], 66 << 20, 3 << 20);
}

TEST_P(Time, CountsAnIdleOpenMpThreadAsWaiting) {
  for (const std::string policy : {"passive", "active"}) {
    output("OMP_WAIT_POLICY=" + policy + " " + jobwake_run() + program("openmp_idle"));
    const Json time = report()["time"];
    EXPECT_NEAR(time["compute"]["seconds"], 0.8, 0.06) << policy;
    // A spinning thread may have to share its CPU.
    EXPECT_GT(time["openmp_wait"]["seconds"], policy == "passive" ? 0.7 : 0.3) << policy;
  }
}

TEST_P(Time, LeavesAWrapperScriptsWaitOutOfTheRanksTime) {
  output(jobwake_run() + "sh -c '" + program("split") + " 0.6 0; true'");
  const Json all = report();
  EXPECT_LT(all["time"]["other_blocking"]["seconds"], 0.1);
  EXPECT_GT(all["totals"]["idle_seconds"], 0.55);
  EXPECT_EQ(all["idle"][0]["blocked_in"], "wait4");

  output(jobwake_run() + "timeout 60 ./split 0.3 0");
  EXPECT_LT(report()["time"]["other_blocking"]["seconds"], 0.1);
  EXPECT_EQ(report()["idle"][0]["blocked_in"], "rt_sigsuspend");
}

}  // namespace jobwake::test
