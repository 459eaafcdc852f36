// The format: what is written is read, and so is whatever survives of it.

#include "lib/recording/framing.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/record_table.hpp"
#include "lib/recording/relay.hpp"
#include "lib/recording/wire.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

Recording small_recording() {
  Recording recording;
  recording.step = {.job = "7", .job_id = 7, .id = "0", .command = {"app", ""}, .node = "n1"};
  recording.progress = {.recorded_until_us = 1000, .sample_period_ns = 10'000'000};
  recording.tasks = {{0, 100, {0, 1}}};
  recording.exits = {{0, 0, 0}};
  recording.processes = {{.id = 1, .program = "/app"}};
  recording.threads = {{.id = 1, .process = 1, .times = {.running_us = 50'000}}};
  recording.modules = {{first_file_module, "/app", "abcd"}};
  recording.sites.add(unknown_module, 0, 0);
  recording.paths.add(complete_root, unknown_site);
  recording.paths.add(incomplete_root, unknown_site);
  const uint32_t path =
      recording.paths.add(complete_root, recording.sites.add(first_file_module, 0x1010, 0x10));
  recording.symbols = {{first_file_module, 0x1000, "main"}};
  recording.weights = {{1, {{path}, {5}}}};
  recording.sightings = {{1, 0, path, 900}};
  recording.timelines = {{0, 100'000, 0, {{{50}, 1024, path}}}};
  recording.sealed = true;
  return recording;
}

void expect_consistent(const Recording& recording) {
  for (uint32_t path = first_path; path < recording.paths.size(); ++path) {
    EXPECT_LT(recording.paths.parent(path), path);
    EXPECT_LT(recording.paths.sites[path], recording.sites.size());
  }
  for (const ThreadWeights& weights : recording.weights) {
    EXPECT_THAT(weights.samples.paths, testing::Each(testing::Lt(recording.paths.size())));
  }
}

std::string file_with_frame(const std::string& content) {
  std::string file = encode_snapshot(small_recording());
  append_frame(file, content);
  return file + encode_journal_entry({});
}

}  // namespace

TEST(Format, ReadsWhatItWrote) {
  const ReadRecording read = decode_recording(encode_snapshot(small_recording()), "f");
  EXPECT_EQ(wire::encode(read.recording), wire::encode(small_recording()));
  EXPECT_FALSE(read.cut_off);
  EXPECT_EQ(read.damaged_bytes, 0);
}

TEST(Format, TheJournalUpdatesTheSnapshot) {
  Recording changes;
  changes.threads = {{.id = 1, .process = 1, .times = {.running_us = 90'000}}};
  changes.paths = {3, {1}, {1}};
  changes.weights = {{1, {{2, 3}, {7, 2}}}};
  const Recording recording =
      decode_recording(encode_snapshot(small_recording()) + encode_journal_entry(changes), "f").recording;
  ASSERT_EQ(recording.threads.size(), 1);
  EXPECT_EQ(recording.threads[0].times.running_us, 90'000);
  EXPECT_EQ(recording.paths.parent(3), 2);
  EXPECT_THAT(recording.weights.at(0).samples.amounts, ElementsAre(7, 2));
}

TEST(Format, EveryPrefixOpensAndIsKnownToBeCut) {
  const std::string whole = encode_snapshot(small_recording());
  for (size_t size = file_header_bytes; size < whole.size(); ++size) {
    const ReadRecording read = decode_recording(whole.substr(0, size), "f");
    EXPECT_TRUE(read.cut_off) << size;
    expect_consistent(read.recording);
  }
  EXPECT_THAT(failure_of([&] { decode_recording(whole.substr(0, 9), "f"); }),
              HasSubstr("cut off inside its header"));
}

TEST(Format, EveryDamagedByteIsHarmlessOrReported) {
  const std::string whole = encode_snapshot(small_recording());
  for (size_t at = file_header_bytes; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] ^= 0x41;
    const ReadRecording read = decode_recording(bytes, "f");
    const bool intact = wire::encode(read.recording) == wire::encode(small_recording());
    EXPECT_TRUE(intact || read.damaged_bytes > 0 || read.cut_off) << at;
    EXPECT_EQ(read.recording.step.value().job, "7") << at;
    expect_consistent(read.recording);
  }
}

TEST(Format, SkipsUnknownRecordsAndRefusesALaterVersion) {
  std::string unknown;
  protozero::pbf_writer(unknown).add_string(900, "of a later release");
  std::string file = file_with_frame(unknown);
  EXPECT_EQ(wire::encode(decode_recording(file, "f").recording), wire::encode(small_recording()));
  EXPECT_EQ(decode_recording(file, "f").damaged_bytes, 0);
  file[12] = format_version + 1;
  EXPECT_THAT(failure_of([&] { decode_recording(file, "f"); }), HasSubstr("use a newer jobwake"));
}

TEST(Format, ForgedTablesDoNoHarm) {
  Recording huge;
  huge.paths = {UINT32_MAX - 1, {1}, {1}};
  EXPECT_GT(decode_recording(file_with_frame(wire::encode(huge)), "f").damaged_bytes, 0);

  Recording deep;
  deep.paths = {3, std::vector<uint32_t>(5000, 1), std::vector<uint32_t>(5000, 99)};
  deep.paths.parent_distances[4000] = UINT32_MAX;
  deep.weights = {{1, {{1U << 30}, {1}}}};
  const Recording recording = decode_recording(file_with_frame(wire::encode(deep)), "f").recording;
  expect_consistent(recording);
  size_t depth = 0;
  for (uint32_t path = 3999; path >= first_path; path = recording.paths.parent(path)) ++depth;
  EXPECT_LE(depth, max_path_depth);
}

TEST(Format, DecodingStopsAtItsBudget) {
  Recording crowd;
  crowd.threads.resize(1000);
  EXPECT_THAT(failure_of([&] { wire::Decoder(10000).decode<Recording>(wire::encode(crowd)); }),
              HasSubstr("larger than the limit"));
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

}  // namespace jobwake::test
