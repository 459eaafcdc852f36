// Clang's offload bundle: its magic and a count, then an offset, a size and a target's name for each code
// object.

#include <fmt/format.h>

#include <map>

#include "lib/gpu_code/bytes.hpp"
#include "lib/gpu_code/scan.hpp"

namespace jobwake {
namespace {

struct BundleRow {
  uint64_t offset;
  uint64_t size;
  uint64_t name_bytes;
};

}  // namespace

size_t read_hip_bundle(std::string_view bytes, GpuScan& scan) {
  constexpr uint64_t max_rows = 1024;
  constexpr uint64_t max_name_bytes = 256;
  const auto count = load<uint64_t>(bytes, hip_bundle_magic.size());
  size_t at = hip_bundle_magic.size() + sizeof count;
  std::multimap<uint64_t, GpuEntry> by_offset;
  for (uint64_t i = 0; i < count; ++i) {
    const auto row = load<BundleRow>(bytes, at);
    const std::string_view target = slice(bytes, at + sizeof row, row.name_bytes);
    if (target.empty() || target.size() > max_name_bytes || i == max_rows) {
      scan.complain("the HIP bundle", bytes.data(), "has a damaged or truncated table");
      break;
    }
    at += sizeof row + target.size();
    const size_t arch = target.rfind("-gfx");
    if (arch == std::string::npos) continue;
    if (row.size == 0 || !has_room(bytes, row.offset, row.size)) {
      scan.complain(
          "the HIP bundle", bytes.data(),
          fmt::format("is truncated or has a wrong size: its code for {} claims {} bytes from its byte {}",
                      target.substr(arch + 1), row.size, row.offset));
      continue;
    }
    by_offset.emplace(row.offset, GpuEntry{.kind = GpuCodeKind::amd,
                                           .arch = std::string(target.substr(arch + 1)),
                                           .size_bytes = row.size,
                                           .payload = bytes.substr(row.offset, row.size)});
  }
  for (auto each = by_offset.begin(); each != by_offset.end(); ++each) {
    const uint64_t end = each->first + each->second.size_bytes;
    if (const auto next = std::next(each);
        each->first < at || (next != by_offset.end() && next->first < end)) {
      scan.complain("the code", each->second.payload.data(), "overlaps another part of its HIP bundle");
      continue;
    }
    at = end;
    scan.add(std::move(each->second));
  }
  return std::min(at, bytes.size());
}

}  // namespace jobwake
