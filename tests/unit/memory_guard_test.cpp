// The memory guard and the count of out-of-memory kills, on a mock of a cgroup's files. tests/system has the
// real thing for whichever version is mounted.

#include "spank_plugin/collector/probes/memory_guard.hpp"

#include <fmt/format.h>

#include "spank_plugin/launch/oom_count.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class MockLimitV2 : public testing::Test {
 protected:
  using Pressure = MemoryGuard::Pressure;
  static constexpr uint64_t mib = 1 << 20;

  MockLimitV2() {
    fs::create_directories(root_ / "job/step");
    write_text(root_ / "job/step/memory.max", "max\n");
    write_text(root_ / "job/memory.max", std::to_string(1000 * mib));
    write_text(root_ / "job/memory.swap.max", "0\n");
    write_text(root_ / "job/memory.current", "0");
    write_text(root_ / "job/memory.stat", "");
    guard_.emplace("0::/job/step\n", root_.path());
  }

  Pressure after(Duration time, uint64_t used_bytes, const std::string& statistics = "") {
    write_text(root_ / "job/memory.current", std::to_string(used_bytes));
    write_text(root_ / "job/memory.stat", statistics);
    return guard_->check(now_ += time, 2 * mib);
  }

  Scratch root_;
  std::optional<MemoryGuard> guard_;
  Instant now_;
};

TEST_F(MockLimitV2, CountsWithoutWhatTheKernelCanReclaim) {
  for (const char* kind : {"inactive_file", "active_file", "slab_reclaimable"})
    EXPECT_EQ(after(1s, 1000 * mib, fmt::format("anon 1\n{} 300000000\n", kind)), Pressure::none) << kind;
  EXPECT_EQ(after(1h, 1000 * mib - 500'000, "anon 1\nslab_unreclaimable 300000000\n"), Pressure::at_limit);
}

TEST_F(MockLimitV2, IsNearUntilThereIsRoomToGrowBack) {
  EXPECT_EQ(after(1s, 980 * mib), Pressure::none);
  EXPECT_EQ(after(1s, 995 * mib), Pressure::near_limit);
  EXPECT_EQ(after(1s, 980 * mib), Pressure::near_limit);
  EXPECT_EQ(after(1s, 900 * mib), Pressure::none);
}

TEST_F(MockLimitV2, IsSeenComingByTheJobsSpeed) {
  EXPECT_EQ(after(1s, 800 * mib), Pressure::none);
  EXPECT_EQ(after(50ms, 950 * mib), Pressure::near_limit);
  EXPECT_EQ(after(12ms, 995 * mib), Pressure::rushing_at_limit);
}

TEST(MockCgroupV1, HasTheKernelsCachesAsRoomButNotWhatItKeepsForTasks) {
  constexpr uint64_t kib = 1 << 10;
  const Scratch root;
  const fs::path job = root / "memory/job";
  fs::create_directories(job);
  write_text(job / "memory.limit_in_bytes", std::to_string(204'800 * kib));
  write_text(job / "memory.swappiness", "0");
  write_text(job / "memory.usage_in_bytes", std::to_string(204'000 * kib));
  const auto pressure_with = [&](uint64_t kernel_kib) {
    write_text(job / "memory.kmem.usage_in_bytes", std::to_string(kernel_kib * kib));
    write_text(job / "memory.stat", fmt::format("total_rss {}\n", (204'000 - kernel_kib) * kib));
    return MemoryGuard("4:memory:/job\n", root.path()).check(Instant(), 1024 * kib);
  };
  // So much the kernel has for a small job and its collector when it has dropped every cache.
  EXPECT_EQ(pressure_with(1080), MemoryGuard::Pressure::at_limit);
  EXPECT_EQ(pressure_with(100'000), MemoryGuard::Pressure::none);
}

TEST(MockCgroupV2, WithoutALimitIsNeverChecked) {
  const Scratch root;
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
