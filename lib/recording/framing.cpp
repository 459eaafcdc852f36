#include "lib/recording/framing.hpp"

#include <zstd.h>
#include <zstd_errors.h>

#include <cstring>

#include "lib/sys/error.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {
namespace {

constexpr size_t max_unpacked_bytes = size_t{1} << 30;

}  // namespace

std::string file_header() {
  return std::string(file_magic)
      .append(reinterpret_cast<const char*>(&format_version), sizeof format_version);
}

void check_file_header(std::string_view bytes, const std::string& name) {
  if (bytes.empty()) fail("{} is not a jobwake recording: the file is empty", name);
  if (!bytes.starts_with(file_magic.substr(0, bytes.size()))) fail("{} is not a jobwake recording", name);
  if (bytes.size() < file_header_bytes) fail("{} is cut off inside its header: nothing is readable", name);
  uint32_t version = 0;
  std::memcpy(&version, bytes.data() + file_magic.size(), sizeof version);
  if (version == 0 || version > format_version) {
    fail("{} has format version {}, and this jobwake reads up to {}: use a newer jobwake", name, version,
         format_version);
  }
}

void append_frame(std::string& file, std::string_view content) {
  thread_local const Owned<ZSTD_CCtx, ZSTD_freeCCtx> context(ZSTD_createCCtx());
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  const size_t start = file.size();
  file.resize(start + ZSTD_compressBound(content.size()));
  const size_t size =
      ZSTD_compress2(context.get(), &file[start], file.size() - start, content.data(), content.size());
  if (ZSTD_isError(size)) fail("cannot compress the recording: {}", ZSTD_getErrorName(size));
  file.resize(start + size);
}

bool FrameReader::next() {
  thread_local const Owned<ZSTD_DCtx, ZSTD_freeDCtx> context(ZSTD_createDCtx());
  while (!rest_.empty()) {
    frame_bytes_ = ZSTD_findFrameCompressedSize(rest_.data(), rest_.size());
    const auto content_bytes = ZSTD_getFrameContentSize(rest_.data(), rest_.size());
    if (rest_.starts_with(frame_magic) && !ZSTD_isError(frame_bytes_) &&
        content_bytes <= max_frame_content_bytes) {
      unpacked_bytes_ += content_bytes;
      if (unpacked_bytes_ > max_unpacked_bytes)
        throw std::length_error("the content is larger than the limit");
      content_.resize(content_bytes);
      if (ZSTD_decompressDCtx(context.get(), content_.data(), content_.size(), rest_.data(), frame_bytes_) ==
          content_bytes) {
        rest_.remove_prefix(frame_bytes_);
        return true;
      }
    }
    const size_t skipped = std::min(rest_.find(frame_magic, 1), rest_.size());
    torn_ = skipped == rest_.size() && ZSTD_getErrorCode(frame_bytes_) == ZSTD_error_srcSize_wrong;
    if (!torn_) damaged_bytes_ += skipped;
    rest_.remove_prefix(skipped);
  }
  return false;
}

}  // namespace jobwake
