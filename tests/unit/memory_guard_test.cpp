// The memory guard and the count of out-of-memory kills, on a mock of cgroup v2's files. tests/system has the
// real thing for whichever version is mounted.

#include "spank_plugin/collector/memory_guard.hpp"

#include "spank_plugin/launch/oom_count.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(MockCgroupV2, TheJobsLimitAboveTheStepCountsWithoutItsCache) {
  const Scratch root;
  fs::create_directories(root / "job/step");
  write_text(root / "job/step/memory.max", "max\n");
  write_text(root / "job/memory.max", "1000000000\n");
  write_text(root / "job/memory.current", "995000000\n");
  write_text(root / "job/memory.stat", "anon 1\ninactive_file 300000000\nactive_file 0\n");
  MemoryGuard guard("0::/job/step\n", root.path());
  EXPECT_FALSE(guard.too_close(Instant(1s), 1 << 20));
  write_text(root / "job/memory.stat", "anon 1\ninactive_file 0\nactive_file 0\n");
  EXPECT_TRUE(guard.too_close(Instant(2s), 1 << 20));
  EXPECT_EQ(MemoryGuard("0::/\n", root.path()).next_check(), Instant::max());
}

TEST(MockCgroupV2, KillsCountFromTheStepsStartInAllItsTasks) {
  const Scratch root;
  fs::create_directories(root / "job_1/step_0/user/task_0");
  write_text(root / "job_1/step_0/memory.events", "oom 4\noom_kill 2\noom_group_kill 0\n");
  const OomCount count("0::/job_1/step_0/user/task_0\n", root.path());
  EXPECT_EQ(count.since_start(), 0);
  write_text(root / "job_1/step_0/memory.events", "oom 9\noom_kill 3\noom_group_kill 0\n");
  EXPECT_EQ(count.since_start(), 1);
}

}  // namespace jobwake::test
