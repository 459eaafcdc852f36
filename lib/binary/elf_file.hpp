// A 64-bit ELF file mapped for reading: its identity, segments and sections.
#pragma once

#include <gelf.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/sys/handles.hpp"

namespace jobwake {

/// A range of addresses as the ELF file gives them, before any load bias.
struct AddressRange {
  uint64_t start = 0;
  uint64_t end = 0;

  bool contains(uint64_t address) const { return address >= start && address < end; }
};

/// Of elements sorted by their `start`; null if all start after the address.
const auto* last_starting_by(const auto& sorted, uint64_t address) {
  const auto after =
      std::ranges::partition_point(sorted, [&](const auto& each) { return each.start <= address; });
  return after == sorted.begin() ? nullptr : &*(after - 1);
}

class ElfFile {
 public:
  /// Empty unless the file is 64-bit ELF. The descriptor is not needed afterwards.
  static std::optional<ElfFile> open(const Fd& fd);
  /// The vDSO of this kernel, which every 64-bit process shares.
  static std::optional<ElfFile> vdso();

  /// An object without segments, as a compiler makes it at run time. Its sections must have their addresses.
  static std::optional<ElfFile> of_object(std::string bytes);

  Elf* handle() const { return elf_.get(); }
  std::string_view bytes() const { return {reinterpret_cast<const char*>(image_.data()), image_.size()}; }
  uint64_t entry_point() const { return entry_point_; }
  /// False for a static program.
  bool has_interpreter() const { return has_interpreter_; }
  /// In hexadecimal; empty if there is none.
  std::string build_id() const;
  Elf_Scn* section(std::string_view name) const;
  /// The address of the byte at `offset`, for the page-aligned offset of an executable mapping.
  std::optional<uint64_t> code_address_of_offset(uint64_t offset) const;
  const std::vector<GElf_Phdr>& code_segments() const { return code_segments_; }

  /// The code from `address` to the end of its segment.
  std::span<const uint8_t> code_at(uint64_t address) const;

  /// Unmaps the pages that have been read, so that they no longer count as this process's. They stay in the
  /// kernel's cache, and all pointers stay valid.
  void release_pages() const;

 private:
  static std::optional<ElfFile> adopt(Elf* elf);

  std::unique_ptr<std::string> own_bytes_;
  Owned<Elf, elf_end> elf_;
  std::span<const uint8_t> image_;
  std::vector<GElf_Phdr> code_segments_;
  uint64_t entry_point_ = 0;
  bool has_interpreter_ = false;
  bool is_mapped_ = false;
};

}  // namespace jobwake
