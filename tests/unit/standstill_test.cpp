// What counts as a thread's progress.

#include "spank_plugin/collector/record/standstill.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class Standing10s : public testing::Test {
 protected:
  /// Runs for ten seconds with a sample in MPI every 10 ms, and gives for how long it then has stood still.
  uint64_t still_ms(const std::function<uint64_t(uint64_t)>& mark_at, bool sampled = true) {
    Standstill standstill(0);
    for (uint64_t ms = 10; ms <= 10'000; ms += 10) {
      const uint32_t path = paths_.intern({{{&mpi_, 100 + ms % 70}, {&mpi_, 5}, {&program_, 7}}, true});
      if (sampled || ms < 1000)
        standstill.on_sample(paths_, path, true, ms * 1000,
                             [&](size_t frames) { return frames == 2 ? mark_at(ms) : 0; });
      if (ms % 100 == 0)
        standstill.on_look(paths_, {.time_us = ms * 1000, .ran_us = 100'000, .woke = true}, 10'000);
    }
    return 10'000 - standstill.standings().back().since_us / 1000;
  }

  CodeModule program_{{first_file_module, "/app"}, std::nullopt};
  CodeModule mpi_{{first_file_module + 1, "/libmpi.so"}, std::nullopt};
  PathTable paths_{1000};
};

TEST_F(Standing10s, InOneMpiCallIsNoProgress) {
  EXPECT_GT(still_ms([](uint64_t) { return 1; }), 9'900);
}

TEST_F(Standing10s, InALoopOfMpiCallsIsProgress) {
  EXPECT_LT(still_ms([](uint64_t ms) { return ms; }), 300);
}

TEST_F(Standing10s, WithOneOddMarkIsStillNoProgress) {
  int marks = 0;
  EXPECT_GT(still_ms([&](uint64_t) { return ++marks == 20 ? 2 : 1; }), 9'900);
}

TEST_F(Standing10s, OnACpuWithoutSamplesIsProgress) {
  EXPECT_EQ(still_ms([](uint64_t) { return 1; }, false), 0);
}

}  // namespace jobwake::test
