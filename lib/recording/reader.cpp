#include "lib/recording/reader.hpp"

#include "lib/recording/framing.hpp"
#include "lib/recording/merge.hpp"
#include "lib/recording/record_table.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr size_t head_bytes = 16384;

/// Real recordings grow some twentyfold. A small file that would fill the memory is refused sooner than a
/// large one.
size_t decoding_limit(size_t file_bytes) {
  return std::min(size_t{1} << 30, (size_t{32} << 20) + 1000 * file_bytes);
}

void read_frames(FrameReader& frames, Detail detail, size_t limit_bytes, ReadRecording& result) {
  uint64_t skipped = 0;
  if (detail < Detail::everything) skipped |= uint64_t{1} << tag_of(&Recording::timelines);
  if (detail < Detail::histories) skipped |= uint64_t{1} << tag_of(&Recording::sightings);
  wire::Decoder decoder(limit_bytes);
  while (frames.next()) {
    try {
      append_part(result.recording, decoder.decode<Recording>(frames.content(), skipped));
    } catch (const std::length_error&) {
      throw;
    } catch (const std::exception&) {
      result.damaged_bytes += frames.frame_bytes();
    }
  }
}

std::optional<Recording> decode_first_frame(std::string_view bytes) {
  try {
    FrameReader frames(bytes.substr(file_header_bytes));
    if (!frames.next()) return std::nullopt;
    return wire::Decoder(decoding_limit(bytes.size())).decode<Recording>(frames.content());
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace

ReadRecording decode_recording(std::string_view bytes, const std::string& name, Detail detail) {
  check_file_header(bytes, name);
  ReadRecording result;
  FrameReader frames(bytes.substr(file_header_bytes));
  try {
    read_frames(frames, detail, decoding_limit(bytes.size()), result);
  } catch (const std::length_error&) {
    fail("{} unpacks to more than the limit of {} MiB for a file of its size", name,
         decoding_limit(bytes.size()) >> 20);
  }
  result.damaged_bytes += frames.damaged_bytes();
  result.cut_off = frames.torn() || (!result.recording.sealed && result.damaged_bytes == 0);
  settle(result.recording);
  return result;
}

void check_recording_size(uint64_t size_bytes, const fs::path& name) {
  if (size_bytes <= max_recording_bytes) return;
  fail("{} is not a jobwake recording: it is larger than the limit of {} MiB", name.native(),
       max_recording_bytes >> 20);
}

ReadRecording read_recording(const OpenFile& file, const fs::path& name, Detail detail) {
  check_recording_size(file.status.st_size, name);
  return decode_recording(read_all(file.fd, max_recording_bytes, name), name, detail);
}

Recording read_recording_head(const Fd& fd, uint64_t offset, uint64_t size_bytes, const fs::path& name) {
  const std::string bytes = read_part(fd, offset, std::min(size_bytes, head_bytes), name);
  check_file_header(bytes, name);
  if (auto head = decode_first_frame(bytes); head && head->step) return std::move(*head);
  check_recording_size(size_bytes, name);
  return decode_recording(read_part(fd, offset, size_bytes, name), name, Detail::core).recording;
}

}  // namespace jobwake
