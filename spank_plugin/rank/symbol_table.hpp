// The dynamic symbols of one loaded module.
#pragma once

#include <link.h>

#include <cstdint>

namespace jobwake::rank {

class SymbolTable {
 public:
  SymbolTable(ElfW(Addr) base, const ElfW(Dyn) * dynamic);

  /// The function that the module exports by this name, or null.
  void* find(const char* name) const;
  /// Empty if it has none.
  const char* soname() const { return names_ ? names_ + soname_offset_ : ""; }

  /// Null unless the module imports the symbol with that index.
  const char* imported_name(uint32_t index) const {
    return symbols_ && names_ && symbols_[index].st_shndx == SHN_UNDEF ? names_ + symbols_[index].st_name
                                                                       : nullptr;
  }

 private:
  void* find_by_hash(const char* name) const;
  void* function_at(uint32_t index, const char* name) const;

  ElfW(Addr) base_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const ElfW(Half) * versions_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* classic_hash_ = nullptr;
  uint64_t soname_offset_ = 0;
};

}  // namespace jobwake::rank
