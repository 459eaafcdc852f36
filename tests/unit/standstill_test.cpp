// What counts as a thread's progress, and how a node's answer and its out-of-memory count are read.

#include "spank_plugin/collector/record/standstill.hpp"
#include "lib/recording/relay.hpp"
#include "spank_plugin/launch/oom_count.hpp"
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

TEST(Relay, KeepsMixedAnswersApartAndDropsAnUnfinishedOne) {
  std::string bytes;
  for (int i = 0; i < 3000; ++i) bytes += static_cast<char>(i * 7);
  const auto first = lines_of(relay_lines("n1", {bytes, "second"}));
  const auto other = lines_of(relay_lines("n2", {bytes + bytes}));
  std::string output = "a warning of srun's\n";
  RelayReader reader;
  for (size_t i = 0; i < first.size(); ++i) {
    reader.read(output += first[i].substr(0, 5));
    reader.read(output += first[i].substr(5) + "\n" + other.at(i) + "\n");
  }
  ASSERT_EQ(reader.answers().size(), 1);
  EXPECT_THAT(reader.answers().at("n1"), ElementsAre(bytes, "second"));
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
