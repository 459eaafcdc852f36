#include "lib/recording/writer.hpp"

#include "lib/recording/framing.hpp"
#include "lib/recording/record_table.hpp"
#include "lib/recording/wire.hpp"

namespace jobwake {
namespace {

/// Gathers partial recordings into frames. Concatenated protobuf messages are one message.
class FrameWriter {
 public:
  FrameWriter(std::string start, bool frame_per_section)
      : file_(std::move(start)), frame_per_section_(frame_per_section) {}

  void enter(Section section) {
    if (section != section_ && frame_per_section_) end_frame();
    section_ = section;
  }

  void add(uint32_t tag, const auto& record) {
    // A table without rows is left out.
    if constexpr (requires { record.size(); }) {
      if (record.size() == 0) return;  // NOLINT(readability-container-size-empty): tables have no `empty`.
    }
    protozero::pbf_writer out(content_);
    wire::put(out, tag, record);
    if (content_.size() >= frame_target_bytes) end_frame();
  }

  template <class Record>
  void add(uint32_t tag, const std::vector<Record>& records) {
    for (const Record& record : records) add(tag, record);
  }

  std::string finish() {
    end_frame();
    return std::move(file_);
  }

 private:
  static constexpr size_t frame_target_bytes = 32768;

  void end_frame() {
    if (!content_.empty()) append_frame(file_, content_);
    content_.clear();
  }

  std::string file_;
  std::string content_;
  bool frame_per_section_;
  Section section_ = Section::head;
};

std::string encode_sections(Recording& recording, FrameWriter out) {
  recording.sealed = true;
  for_each_record_type([&](const auto& type) {
    out.enter(type.section);
    if (type.is_for(&Recording::sealed)) {
      // Without these two nothing else can be understood, so they stand twice.
      out.add(tag_of(&Recording::step), recording.step);
      out.add(tag_of(&Recording::progress), recording.progress);
    }
    out.add(type.tag, recording.*type.member);
  });
  return out.finish();
}

}  // namespace

std::string encode_snapshot(Recording recording) {
  return encode_sections(recording, FrameWriter(file_header(), true));
}

std::string encode_journal_entry(Recording changes) {
  return encode_sections(changes, FrameWriter("", false));
}

}  // namespace jobwake
