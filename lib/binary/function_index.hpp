// Finds the function that holds an address, and never the one next to it.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/binary/elf_file.hpp"
#include "lib/binary/unwind_ranges.hpp"

namespace jobwake {

struct ElfFunction {
  AddressRange range;
  /// As the linker spells it. Empty if only the unwind tables know the function.
  std::string_view symbol;
};

class FunctionIndex {
 public:
  /// `file` must outlive the index and the names that it gives.
  explicit FunctionIndex(const ElfFile& file) : FunctionIndex(file, {0, UINT64_MAX}) {}

  std::optional<ElfFunction> find(uint64_t address);
  /// Reads all symbols for one answer, but keeps few of them in memory.
  static std::optional<ElfFunction> find_once(const ElfFile& file, uint64_t address);

 private:
  struct Entry {
    uint64_t start;
    uint32_t size;
    uint32_t name;  ///< Its place in `names_`, which is read only for the functions that are asked for.
  };

  /// Of the symbols that start in the range.
  FunctionIndex(const ElfFile& file, AddressRange starts);
  void add_symbols(Elf_Scn* table, AddressRange starts);

  std::string_view name_of(const Entry& symbol) const;
  /// Of those that start where this one does, which is the last of them.
  const Entry& best_alias(const Entry& last) const;

  const ElfFile& file_;
  std::string_view names_;
  std::vector<Entry> symbols_;
  std::optional<UnwindRanges> unwind_ranges_;
};

}  // namespace jobwake
