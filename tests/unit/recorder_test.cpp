// What the collector adds up stays bounded, and reads the same from the journal as from a snapshot.

#include <numeric>
#include <random>

#include "lib/recording/reader.hpp"
#include "lib/recording/record_table.hpp"
#include "lib/recording/store.hpp"
#include "lib/recording/wire.hpp"
#include "lib/recording/writer.hpp"
#include "spank_plugin/collector/record/spool.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {

class Recorded : public testing::Test {
 protected:
  static constexpr uint32_t max_paths = 100;

  Recorded() { recorder_.progress().sample_period_ns = 10'000'000; }

  /// The addresses are outermost first.
  void sample(Duration time, const std::vector<uint64_t>& addresses) {
    CallPath path{.complete = true};
    for (const uint64_t address : addresses) path.frames.insert(path.frames.begin(), {&module_, address});
    recorder_.add_sample(thread_, path, Instant(time), nullptr);
  }
  Recording snapshot() {
    return decode_recording(encode_snapshot(recorder_.take(Extent::everything)), "f").recording;
  }

  CodeModule module_{{first_file_module, "/app"}, std::nullopt};
  Recorder recorder_{{.job = "1"}, Instant(), max_paths};
  ThreadLog& thread_ = recorder_.add_thread({.process = recorder_.add_process({}), .main = true});
};

TEST_F(Recorded, TheSpoolStaysSmallAndCurrentThroughALongRun) {
  const Scratch root;
  Spool spool(root.path(), recorder_.step());
  const fs::path file = open_spool(root.path()).path() / spool_file_name(recorder_.step());
  std::mt19937 random(1);
  for (int i = 1; i <= 2000; ++i) {
    sample(i * 7s, {1, 10 + random() % 5, 20 + random() % 5});
    spool.write(recorder_);
    ASSERT_LT(fs::file_size(file), 40'000);
  }
  const Recording spooled = read_recording(open_regular(file), file).recording;
  EXPECT_EQ(wire::encode(spooled), wire::encode(snapshot()));
  const std::vector<uint64_t>& counts = spooled.weights.at(0).samples.amounts;
  EXPECT_EQ(std::accumulate(counts.begin(), counts.end(), 0UL), 2000);
  EXPECT_EQ(spooled.sightings.size(), history_length);

  const std::vector<TimelineBucket>& buckets = spooled.timelines.at(0).buckets;
  EXPECT_LE(buckets.size(), max_timeline_buckets);
  uint64_t compute_ms = 0;
  for (const TimelineBucket& bucket : buckets) compute_ms += bucket.activity_ms.at(0);
  EXPECT_EQ(compute_ms, 20'000);
}

TEST_F(Recorded, TheHistoryKnowsWhenEachPathWasLastSeen) {
  sample(1s, {1, 2, 3});
  sample(5s, {1, 4, 5});
  sample(7s, {1, 4, 5});
  sample(9s, {1, 4, 6});
  const Recording recording = snapshot();
  std::vector<uint64_t> seen_us;
  std::vector<uint64_t> innermost;
  for (const Sighting& sighting : recording.sightings) {
    seen_us.push_back(sighting.seen_us);
    innermost.push_back(recording.sites.addresses[recording.paths.sites[sighting.path]]);
  }
  EXPECT_THAT(seen_us, ElementsAre(1'000'000, 7'000'000, 9'000'000));
  EXPECT_THAT(innermost, ElementsAre(3, 5, 6));
}

TEST_F(Recorded, PathsPastTheLimitKeepTheirInnermostFrameAndSaySo) {
  for (uint64_t i = 0; i < 400; ++i) sample(1s, {100 + i % 20, 200 + i / 20, 7});
  const Recording recording = snapshot();
  EXPECT_LE(recording.paths.size(), max_paths + 1);
  const uint32_t last = recording.weights.at(0).samples.paths.back();
  EXPECT_EQ(recording.paths.parent(last), incomplete_root);
  EXPECT_EQ(recording.sites.addresses[recording.paths.sites[last]], 7);
  EXPECT_THAT(recording.problems.at(0).text, HasSubstr("max_paths"));
}

TEST(AddressSpaces, ANewMappingReplacesWhatItCovers) {
  const auto old_module = std::make_shared<CodeModule>(Module(), std::nullopt);
  const auto new_module = std::make_shared<CodeModule>(Module(), std::nullopt);
  AddressSpace space;
  space.add({100, 400, 0, old_module});
  space.add({200, 300, 0, new_module});
  space.add({350, 500, 0, nullptr});
  EXPECT_EQ(space.find(199)->module, old_module);
  EXPECT_EQ(space.find(200)->module, new_module);
  EXPECT_EQ(space.find(300)->module, old_module);
  EXPECT_EQ(space.find(350), nullptr);
  EXPECT_EQ(space.find(99), nullptr);
}

}  // namespace jobwake::test
