// The bounds of the functions that .eh_frame describes, which survive stripping.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/binary/elf_file.hpp"

namespace jobwake {

class UnwindRanges {
 public:
  /// `file` must outlive this.
  explicit UnwindRanges(const ElfFile& file);

  std::optional<AddressRange> find(uint64_t address) const;

 private:
  /// A row of the sorted table in .eh_frame_hdr. Both count from that section's address.
  struct Row {
    int32_t function;
    int32_t entry;
  };

  void find_table(const ElfFile& file);
  /// For a file without that table, which is a static program or an object. A malformed entry ends it.
  void read_all(const ElfFile& file);
  /// Of the entry at this offset in .eh_frame, if that is a function's.
  std::optional<AddressRange> range_at(uint64_t offset) const;

  const unsigned char* identity_;
  Elf_Data* entries_ = nullptr;
  uint64_t entries_address_ = 0;
  std::span<const Row> table_;
  uint64_t table_base_ = 0;
  std::vector<AddressRange> all_;
};

}  // namespace jobwake
