// The collector's threads.

#include "spank_plugin/collector/worker_pool.hpp"

#include "lib/sys/cpus.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

TEST(Workers, EachWorksOnceARoundOnItsOwnCpu) {
  const std::vector<uint32_t> cpus = allowed_cpus(0);
  WorkerPool pool(cpus, 1);
  ASSERT_EQ(pool.size(), cpus.size());
  std::vector<int> rounds(pool.size());
  for (int round = 0; round < 100; ++round) {
    pool.run([&](size_t worker) { rounds[worker] += allowed_cpus(0) == std::vector{cpus[worker]} ? 1 : 0; });
  }
  EXPECT_THAT(rounds, testing::Each(100));
  EXPECT_EQ(pool.worker_of(cpus.back()), pool.size() - 1);
  const auto last_throws = [&](size_t worker) {
    worker + 1 < pool.size() ? void() : throw std::runtime_error("trouble");
  };
  EXPECT_EQ(failure_of([&] { pool.run(last_throws); }), "trouble");
  run_on_cpus(cpus);
}

}  // namespace jobwake::test
