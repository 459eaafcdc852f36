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
      const Glance glance{.time_us = ms * 1000, .ran_us = look_ms_ * 10 * running_percent_, .woke = true};
      if (ms % look_ms_ == 0) standstill.on_look(paths_, glance, 10'000);
    }
    return 10'000 - standstill.standings().back().since_us / 1000;
  }

  uint64_t look_ms_ = 100;
  uint64_t running_percent_ = 100;
  CodeModule program_{{first_file_module, "/app"}, std::nullopt};
  CodeModule mpi_{{first_file_module + 1, "/libmpi.so"}, std::nullopt};
  PathTable paths_{1000};
};

TEST_F(Standing10s, InOneMpiCallIsNoProgress) {
  EXPECT_GT(still_ms([](uint64_t) { return 1; }), 9'900);
}

TEST_F(Standing10s, InOneMpiCallIsNoProgressThoughTheLooksAreLate) {
  for (const uint64_t look_ms : {1'000, 10'000}) {
    look_ms_ = look_ms;
    EXPECT_GT(still_ms([](uint64_t) { return 1; }), 9'900) << look_ms;
  }
}

TEST_F(Standing10s, OfWhichMostWereSuspendedIsNoStandstill) {
  look_ms_ = 10'000;
  running_percent_ = 5;
  EXPECT_EQ(still_ms([](uint64_t) { return 1; }), 0);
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
