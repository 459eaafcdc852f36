// One piece of GPU code, as it lies in a host's file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace jobwake {

enum class GpuCodeKind : uint8_t { cubin, ptx, lto_ir, amd, other };
/// As in JSON and in recordings.
std::string_view kind_name(GpuCodeKind kind);
inline bool is_machine_code(std::string_view kind) { return kind == "cubin" || kind == "amd"; }

enum class Packing : uint8_t { none, lz4, zstd, obfuscated };
std::string_view packing_name(Packing packing);

/// Four times the largest in NVIDIA's own libraries.
constexpr uint64_t max_gpu_entry_bytes = uint64_t{512} << 20;

struct GpuEntry {
  GpuCodeKind kind = GpuCodeKind::cubin;
  Packing packing = Packing::none;
  bool debug = false;  ///< Built with -G.
  std::string arch;    ///< As in sm_90a or gfx90a:xnack-.
  std::string source;  ///< What it was compiled from, if the compiler has said.
  std::string member;  ///< Of an archive.
  std::string section;
  uint64_t offset = 0;       ///< Of its payload in the file.
  uint64_t size_bytes = 0;   ///< Unpacked.
  std::string_view payload;  ///< In the file's own bytes.
};

/// Throws if the payload is not what its header says, or is obfuscated.
std::string unpack(const GpuEntry& entry);

/// A name for these bytes that is safe for a file.
std::string content_id(std::string_view bytes);
bool is_id_of_content(std::string_view id, std::string_view bytes);
bool is_content_id(std::string_view text);

}  // namespace jobwake
