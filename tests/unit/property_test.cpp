// What holds for any recording. Each test has a fixed seed, and fills the records through their lists of
// fields.

#include <random>

#include "analyzer/account/build_profile.hpp"
#include "lib/recording/framing.hpp"
#include "lib/recording/merge.hpp"
#include "lib/recording/record_table.hpp"
#include "lib/recording/wire.hpp"
#include "lib/recording/writer.hpp"
#include "lib/sys/text.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/support/sandbox.hpp"

namespace jobwake::test {

class AnyRecording : public testing::Test {
 protected:
  uint32_t below(uint32_t limit) { return static_cast<uint32_t>(random_() % limit); }

  /// Numbers are mostly small, so that ids meet.
  template <class T>
  void fill(T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = below(2);
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(below(3));
    } else if constexpr (std::is_unsigned_v<T>) {
      value = static_cast<T>(below(10) == 0 ? random_() >> below(64) : below(8));
    } else if constexpr (std::is_same_v<T, std::string>) {
      value.resize(below(4));
      for (char& letter : value) letter = static_cast<char>(random_());
    } else {
      T::fields(value, [&](uint32_t, auto& member) { fill(member); });
    }
  }
  template <class T>
  void fill(std::optional<T>& value) {
    if (below(4) > 0) fill(value.emplace());
  }
  template <class T>
  void fill(std::vector<T>& values) {
    values.resize(below(5));
    for (T& value : values) fill(value);
  }

  /// Only its tables' columns are made to fit together.
  Recording any_recording() {
    Recording recording;
    fill(recording);
    fill(recording.step.emplace());
    recording.sites = {};
    recording.paths = {};
    for (uint32_t row = 0; row < 8; ++row) {
      const uint32_t address = below(8);
      recording.sites.add(below(4), address, address % 2);
      recording.paths.add(row < first_path ? row : below(row), below(8));
    }
    for (ThreadWeights& weights : recording.weights) {
      for (PathAmounts* table : {&weights.samples, &weights.blocked_us})
        table->amounts.resize(table->size(), 1000);
    }
    for (Timeline& timeline : recording.timelines) timeline.first %= 100;
    recording.sealed = true;
    return recording;
  }

  std::mt19937_64 random_{1};
};

TEST_F(AnyRecording, IsReadAsItWasWritten) {
  for (int round = 0; round < 200; ++round) {
    Recording written = any_recording();
    const ReadRecording read = decode_recording(
        round % 2 ? encode_snapshot(written) : file_header() + encode_journal_entry(written), "f");
    settle(written);
    ASSERT_EQ(wire::encode(read.recording), wire::encode(written)) << round;
    ASSERT_FALSE(read.cut_off || read.damaged_bytes > 0) << round;
  }
}

TEST_F(AnyRecording, OpensFromEveryPrefix) {
  for (int round = 0; round < 2; ++round) {
    const std::string snapshot = encode_snapshot(any_recording());
    const std::string file = snapshot + encode_journal_entry(any_recording());
    for (size_t size = file_header_bytes; size < file.size(); ++size) {
      const ReadRecording read = decode_recording(std::string_view(file).substr(0, size), "f");
      ASSERT_EQ(read.cut_off, size != snapshot.size()) << round << " " << size;
    }
  }
}

TEST_F(AnyRecording, MergesWithOthersInAnyOrder) {
  const auto times_by_path = [](const jobwake::Run& run) {
    const Profile profile = build_profile({run}, {.read_dwarf = false});
    std::vector<std::string> paths(profile.nodes.size());
    std::multiset<std::tuple<std::string, uint64_t, uint64_t, uint64_t, uint64_t>> times;
    for (size_t id = 1; id < paths.size(); ++id) {
      const CallNode& node = profile.nodes[id];
      paths[id] = paths[node.parent] + ";" + profile.function_at(node.location).name;
      times.emplace(paths[id], node.total_us.total, node.total_us.min, node.total_us.max, node.self_cpu_us);
    }
    return times;
  };
  size_t compared = 0;
  for (int round = 0; round < 100; ++round) {
    jobwake::Run run;
    for (int node = 0; node < 6; ++node) {
      Recording recording = any_recording();
      recording.step = {.job = "1", .job_id = 1, .id = "0", .node = fmt::format("n{}", node)};
      recording.modules = {{2, "/a"}, {3, "/b"}};
      recording.symbols = {};
      run.files.push_back(fresh_node_recording(encode_snapshot(recording), "n", 0));
    }
    const auto times = times_by_path(run);
    std::shuffle(run.files.begin(), run.files.end(), random_);
    ASSERT_EQ(times_by_path(run), times) << round;
    compared +=
        std::count_if(times.begin(), times.end(), [](const auto& each) { return std::get<1>(each) > 0; });
  }
  EXPECT_GT(compared, 100);
}

TEST_F(AnyRecording, IsReportedAndDiagnosedOrRefused) {
  int accepted = 0;
  for (int round = 0; round < 100; ++round)
    accepted += feed_parser("recording", encode_snapshot(any_recording()));
  EXPECT_GT(accepted, 50);
}

TEST(Parsers, SurviveWhatTheFuzzerHasFound) {
  const fs::path found = program_source("../fuzz/found");
  ASSERT_THAT(list_directory(found), Not(IsEmpty()));
  for (const std::string& name : list_directory(found))
    EXPECT_NO_THROW(feed_parser(name.substr(0, name.find('-')), read_text(found / name))) << name;
}

}  // namespace jobwake::test
