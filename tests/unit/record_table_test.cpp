// The table of record types is complete, and keeps the bytes of the files that earlier releases wrote.

#include "lib/recording/record_table.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "lib/recording/framing.hpp"
#include "lib/recording/pack.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/writer.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

constexpr auto table_without_first_row =
    std::apply([](auto /*first*/, auto... rest) { return std::tuple(rest...); }, record_table);

constexpr bool covers_with_first_row(uint32_t tag, auto member) {
  const RecordType row(tag, member, Section::head, Latest(), no_checks);
  return covers_recording(std::tuple_cat(std::tuple(row), table_without_first_row));
}

static_assert(covers_with_first_row(1, &Recording::step));
static_assert(!covers_recording(table_without_first_row), "a missing row is noticed");
static_assert(!covers_with_first_row(2, &Recording::step), "a tag that stands twice is noticed");
static_assert(!covers_with_first_row(1, &Recording::progress), "a member that stands twice is noticed");

/// A message without one of its fields, which are all numbers or bytes.
std::string without_field(std::string_view message, uint32_t unwanted) {
  std::string kept;
  protozero::pbf_reader in(message.data(), message.size());
  for (const char* start = message.data(); in.next(); start = in.data().data()) {
    const uint32_t tag = in.tag();
    in.skip();
    if (tag != unwanted) kept.append(start, in.data().data());
  }
  return kept;
}

/// The file as it would be had its sightings never had their field 5, which is no longer written.
std::string without_unused_field(std::string_view file) {
  constexpr uint32_t sighting_tag = 13;
  constexpr uint32_t unused_tag = 5;
  std::string result(file.substr(0, file_header_bytes));
  for (FrameReader frames(file.substr(file_header_bytes)); frames.next();) {
    std::string content;
    protozero::pbf_reader in(frames.content().data(), frames.content().size());
    for (const char* start = frames.content().data(); in.next(); start = in.data().data()) {
      if (in.tag() == sighting_tag) {
        protozero::pbf_writer(content).add_message(sighting_tag, without_field(in.get_bytes(), unused_tag));
      } else {
        in.skip();
        content.append(start, in.data().data());
      }
    }
    append_frame(result, content);
  }
  return result;
}

std::vector<std::string> fixture_files() {
  const fs::path fixtures = SOURCE_DIR "/tests/fixtures";
  std::vector<std::string> files;
  for (const std::string& name : list_directory(fixtures / "format-1")) {
    files.push_back(read_text(fixtures / "format-1" / name));
  }
  const OpenFile pack = open_regular(fixtures / "pack-1" / pack_name);
  for (const PackMember& member : read_pack_index(pack, pack_name)) {
    files.push_back(read_member(pack, member, pack_name));
  }
  return files;
}

}  // namespace

TEST(RecordTable, WritesTheFixturesAgainByteForByte) {
  const std::vector<std::string> files = fixture_files();
  ASSERT_EQ(files.size(), 4);
  for (const std::string& file : files) {
    const ReadRecording read = decode_recording(file, "fixture");
    EXPECT_EQ(read.damaged_bytes, 0);
    EXPECT_THAT(read.recording.sightings, Not(IsEmpty()));
    EXPECT_EQ(encode_snapshot(read.recording), without_unused_field(file));
  }
}

TEST(RecordTable, KeepsTheTagsAndTheOrderOfTheFormat) {
  std::vector<uint32_t> tags;
  for_each_record_type([&](const auto& type) { tags.push_back(type.tag); });
  // A later type may go anywhere between these.
  constexpr uint32_t last_known_tag = 25;
  std::erase_if(tags, [](uint32_t tag) { return tag > last_known_tag; });
  const std::vector<uint32_t> expected{1,  2,  3,  4,  5,  16, 17, 18, 6,  7,  8,  9, 10,
                                       11, 12, 19, 20, 21, 22, 23, 24, 25, 13, 14, 15};
  EXPECT_EQ(tags, expected);
}

}  // namespace jobwake::test
