// The container of a recording: a header with the format's version, then checksummed zstd frames.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jobwake {

/// The header is a skippable frame, so that `zstd -d` turns a recording into one protobuf message.
constexpr std::string_view file_magic("\x5a\x2a\x4d\x18\x08\0\0\0JWK\n", 12);
constexpr std::string_view frame_magic = "\x28\xb5\x2f\xfd";
constexpr uint32_t format_version = 1;
constexpr size_t file_header_bytes = 16;
constexpr size_t max_frame_content_bytes = size_t{64} << 20;

std::string file_header();

/// Throws, naming the file, unless `bytes` start like a recording that this release can read.
void check_file_header(std::string_view bytes, const std::string& name);

void append_frame(std::string& file, std::string_view content);

/// Walks the frames after the header, stepping over those that are damaged.
class FrameReader {
 public:
  explicit FrameReader(std::string_view frames) : rest_(frames) {}

  /// False at the end. The content is valid until the next call.
  bool next();
  std::string_view content() const { return content_; }
  size_t frame_bytes() const { return frame_bytes_; }

  size_t damaged_bytes() const { return damaged_bytes_; }
  /// The file ends in the middle of a frame.
  bool torn() const { return torn_; }

 private:
  std::string_view rest_;
  std::string content_;
  size_t frame_bytes_ = 0;
  size_t damaged_bytes_ = 0;
  size_t unpacked_bytes_ = 0;
  bool torn_ = false;
};

}  // namespace jobwake
