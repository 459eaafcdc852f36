#include "lib/recording/writer.hpp"

#include <algorithm>

#include "lib/recording/framing.hpp"
#include "lib/recording/wire.hpp"

namespace jobwake {
namespace {

/// Gathers partial recordings into frames. Concatenated protobuf messages are one message.
class FrameWriter {
 public:
  FrameWriter(std::string start, bool frame_per_section)
      : file_(std::move(start)), frame_per_section_(frame_per_section) {}

  template <class Member>
  void add(const Recording& recording, const Member& member, const auto& value) {
    protozero::pbf_writer out(content_);
    Recording::fields(recording, [&](uint32_t tag, const auto& each) {
      if (static_cast<const void*>(&each) == &member) wire::put(out, tag, value);
    });
    if (content_.size() >= frame_target_bytes) end_frame();
  }

  void add(const Recording& recording, const auto& member) { add(recording, member, member); }

  template <class Record>
  void add(const Recording& recording, const std::vector<Record>& records) {
    for (const Record& record : records) add(recording, records, record);
  }

  void end_section() {
    if (frame_per_section_) end_frame();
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
};

std::string encode_sections(Recording& recording, FrameWriter out) {
  const auto section = [&](const auto&... members) {
    (out.add(recording, members), ...);
    out.end_section();
  };
  recording.sealed = true;
  section(recording.step, recording.progress, recording.tasks, recording.exits, recording.problems,
          recording.holds, recording.failures, recording.slurm_state);
  section(recording.processes, recording.threads);
  section(recording.modules);
  if (recording.sites.size() > 0) section(recording.sites);
  if (recording.paths.size() > 0) section(recording.paths);
  section(recording.weights);
  section(recording.symbols);
  section(recording.gpu_modules, recording.gpus, recording.traced_cubins, recording.gpu_names,
          recording.gpu_work);
  section(recording.message_queues, recording.user_threads);
  section(recording.sightings, recording.timelines);
  // Without these two nothing else can be understood, so they stand twice.
  section(recording.step, recording.progress, recording.sealed);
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
