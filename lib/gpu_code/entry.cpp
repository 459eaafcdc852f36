#include "lib/gpu_code/entry.hpp"

#include <lz4.h>
#include <xxhash.h>
#include <zstd.h>

#include "lib/gpu_code/bytes.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {

std::string_view kind_name(GpuCodeKind kind) {
  constexpr std::string_view names[] = {"cubin", "ptx", "lto_ir", "amd", "other"};
  return names[static_cast<size_t>(kind)];
}

std::string_view packing_name(Packing packing) {
  constexpr std::string_view names[] = {"none", "lz4", "zstd", "obfuscated"};
  return names[static_cast<size_t>(packing)];
}

std::string unpack(const GpuEntry& entry) {
  const std::string_view packed = entry.payload;
  if (entry.packing == Packing::obfuscated) fail("it is obfuscated");
  const auto damaged = [&] {
    fail("its {} data is damaged, and does not unpack to {} bytes", packing_name(entry.packing),
         entry.size_bytes);
  };
  if (entry.packing == Packing::zstd) {
    // A false size must not cost its memory.
    const uint64_t stated = ZSTD_getFrameContentSize(packed.data(), packed.size());
    if (stated != ZSTD_CONTENTSIZE_UNKNOWN && stated != entry.size_bytes) damaged();
  }
  std::string bytes =
      entry.packing == Packing::none ? std::string(packed) : std::string(entry.size_bytes, '\0');
  size_t size = bytes.size();
  if (entry.packing == Packing::lz4) {
    size = LZ4_decompress_safe(packed.data(), bytes.data(), static_cast<int>(packed.size()),
                               static_cast<int>(bytes.size()));
  } else if (entry.packing == Packing::zstd) {
    size = ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size());
  }
  if (size != bytes.size()) damaged();
  if (entry.kind == GpuCodeKind::ptx) bytes.resize(until_zero(bytes).size());
  return bytes;
}

std::string content_id(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}-{:x}", hash.high64, hash.low64, bytes.size());
}

bool is_id_of_content(std::string_view id, std::string_view bytes) {
  // Stores of release 8fc9064 name their cubins by libstdc++'s hash, which has half as many digits.
  return id == content_id(bytes) ||
         id == fmt::format("{:016x}-{:x}", std::hash<std::string_view>()(bytes), bytes.size());
}

bool is_content_id(std::string_view text) {
  return !text.empty() && text.size() <= 64 &&
         text.find_first_not_of("0123456789abcdef-") == std::string::npos;
}

}  // namespace jobwake
