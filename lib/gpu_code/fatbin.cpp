// NVIDIA's container: a header of 16 bytes, then entries, each a header and a payload padded to 8 bytes.

#include <fmt/format.h>

#include "lib/gpu_code/bytes.hpp"
#include "lib/gpu_code/scan.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t fatbin_header_bytes = 16;
constexpr size_t fatbin_alignment = 8;

struct EntryHeader {
  enum Flag : uint64_t {
    debug = 0x2,
    lz4 = 0x2000,
    zstd = 0x8000,
    obfuscated = 0x10000,
    arch_specific = 0x100000,
    family_specific = 0x200000
  };

  uint16_t kind;
  uint16_t version;
  uint32_t header_bytes;
  uint64_t padded_bytes;
  uint32_t packed_bytes;
  uint32_t unknown_a[2];
  uint32_t sm;
  uint32_t name_offset;
  uint32_t name_bytes;
  uint64_t flags;
  uint64_t unknown_b;
  uint64_t unpacked_bytes;

  bool is_plausible() const {
    return kind != 0 && version >> 8 == 1 && header_bytes >= sizeof(EntryHeader) && header_bytes <= 65536 &&
           header_bytes % fatbin_alignment == 0 && sm < 1000;
  }

  GpuCodeKind code_kind() const {
    return kind == 1   ? GpuCodeKind::ptx
           : kind == 2 ? GpuCodeKind::cubin
           : kind == 8 ? GpuCodeKind::lto_ir
                       : GpuCodeKind::other;
  }

  Packing packing() const {
    return flags & obfuscated ? Packing::obfuscated
           : flags & zstd     ? Packing::zstd
           : flags & lz4      ? Packing::lz4
                              : Packing::none;
  }
};
static_assert(sizeof(EntryHeader) == 64);

class FatbinReader {
 public:
  FatbinReader(std::string_view bytes, GpuScan& scan) : bytes_(bytes), scan_(scan), end_(bytes.size()) {}

  size_t read() {
    size_t at = 0;
    bool size_known = false;
    if (starts_fatbin(0)) {
      at = std::min(fatbin_header_bytes, end_);
      const auto size = load<uint64_t>(bytes_, 8);
      size_known = has_room(bytes_, fatbin_header_bytes, size);
      if (size_known) end_ = at + size;
      if (!size_known) complain("the fatbin", 0, too_long(size, end_ - at));
    }
    while (at < end_ && !starts_fatbin(at))
      at = !size_known && is_padding(at) ? at + fatbin_alignment : read_entry(at);
    if (at < end_ && size_known) complain("the fatbin", 0, "overlaps the next one");
    return std::min(at, end_);
  }

 private:
  bool starts_fatbin(size_t at) const { return load<uint64_t>(bytes_, at) == fatbin_magic; }
  bool is_padding(size_t at) const { return load<uint64_t>(bytes_, at) == 0; }

  /// Stricter than a header that is found where one should be.
  bool starts_anything(size_t at) const {
    if (load<uint16_t>(bytes_, at + 2) != 0x0101) return starts_fatbin(at);
    const auto header = load<EntryHeader>(bytes_, at);
    return header.is_plausible() && header.code_kind() != GpuCodeKind::other && header.sm >= 10 &&
           header.padded_bytes > 0 && header.padded_bytes < max_gpu_entry_bytes;
  }

  size_t next_start(size_t at, size_t limit) const {
    at = (at + fatbin_alignment - 1) / fatbin_alignment * fatbin_alignment;
    for (; at < limit && !starts_anything(at); at += fatbin_alignment) scan_.note_progress(&bytes_[at]);
    return std::min(at, limit);
  }

  static std::string too_long(uint64_t claimed, uint64_t left) {
    return fmt::format("is truncated or has a wrong size: it claims {} bytes, and {} are left", claimed,
                       left);
  }

  void complain(std::string_view thing, size_t at, std::string_view fault) {
    scan_.complain(thing, bytes_.data() + at, fault);
  }

  size_t skip_entry(size_t at, std::string_view fault) {
    complain("the entry", at, fault);
    return next_start(at + fatbin_alignment, end_);
  }

  /// Gives the place of the next.
  size_t read_entry(size_t at) {
    const auto header = load<EntryHeader>(bytes_.substr(0, end_), at);
    if (!header.is_plausible() || header.header_bytes > end_ - at)
      return skip_entry(at, "has a damaged or truncated header");
    const size_t start = at + header.header_bytes;
    if (header.padded_bytes > end_ - start)
      return skip_entry(at, too_long(header.padded_bytes, end_ - start));

    const size_t next = start + header.padded_bytes;
    const std::string_view padded = bytes_.substr(start, header.padded_bytes);
    const Packing packing = header.packing();
    const bool packed = packing == Packing::lz4 || packing == Packing::zstd;
    const uint64_t used = packed ? header.packed_bytes : elf_extent(padded);
    if (used > padded.size()) return skip_entry(at, too_long(used, padded.size()));
    // A size that is too large leads either to no header, or past one that follows the bytes in use.
    const bool leads_on = next == end_ || load<EntryHeader>(bytes_, next).is_plausible();
    if (const size_t inner = next_start(!leads_on  ? start
                                        : used > 0 ? start + used
                                                   : next,
                                        next);
        inner < next) {
      complain("the entry", at, fmt::format("overlaps the one at byte {}", scan_.offset_of(&bytes_[inner])));
      return inner;
    }
    constexpr uint64_t best_lz4_ratio = 255;
    if (packing == Packing::lz4 && header.unpacked_bytes > used * best_lz4_ratio) {
      complain("the entry", at,
               fmt::format("claims {} bytes, which its {} cannot unpack to", header.unpacked_bytes, used));
      return next;
    }
    scan_.add({.kind = header.code_kind(),
               .packing = packing,
               .debug = (header.flags & EntryHeader::debug) != 0,
               .arch = "sm_" + std::to_string(header.sm) +
                       (header.flags & EntryHeader::arch_specific     ? "a"
                        : header.flags & EntryHeader::family_specific ? "f"
                                                                      : ""),
               .source = std::string(trim(until_zero(
                   slice(bytes_.substr(at, header.header_bytes), header.name_offset, header.name_bytes)))),
               .size_bytes = packed ? header.unpacked_bytes : padded.size(),
               .payload = packed ? padded.substr(0, used) : padded});
    return next;
  }

  std::string_view bytes_;
  GpuScan& scan_;
  size_t end_;
};

}  // namespace

bool has_first_entry(std::string_view bytes) {
  return load<EntryHeader>(bytes, fatbin_header_bytes).is_plausible();
}

size_t read_fatbin(std::string_view bytes, GpuScan& scan) { return FatbinReader(bytes, scan).read(); }

}  // namespace jobwake
