#include "spank_plugin/rank/next_symbol.hpp"

#include <link.h>

#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {
namespace {

class SymbolTable {
 public:
  SymbolTable(ElfW(Addr) base, const ElfW(Dyn) * dynamic) : base_(base) {
    for (; dynamic->d_tag != DT_NULL; ++dynamic) {
      // glibc relocates these in place, and musl does not.
      const ElfW(Addr) address = dynamic->d_un.d_ptr + (dynamic->d_un.d_ptr < base ? base : 0);
      if (dynamic->d_tag == DT_SYMTAB) symbols_ = reinterpret_cast<const ElfW(Sym)*>(address);
      if (dynamic->d_tag == DT_STRTAB) names_ = reinterpret_cast<const char*>(address);
      if (dynamic->d_tag == DT_VERSYM) versions_ = reinterpret_cast<const ElfW(Half)*>(address);
      if (dynamic->d_tag == DT_GNU_HASH) gnu_hash_ = reinterpret_cast<const uint32_t*>(address);
      if (dynamic->d_tag == DT_HASH) classic_hash_ = reinterpret_cast<const uint32_t*>(address);
    }
  }

  void* find(const char* name) const {
    if (!symbols_ || !names_) return nullptr;
    if (gnu_hash_) return find_by_hash(name);
    for (uint32_t index = 0; classic_hash_ && index < classic_hash_[1]; ++index) {
      if (void* function = function_at(index, name)) return function;
    }
    return nullptr;
  }

 private:
  void* find_by_hash(const char* name) const {
    uint32_t hash = 5381;
    for (const char* c = name; *c; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
    const uint32_t bucket_count = gnu_hash_[0];
    const uint32_t first_hashed = gnu_hash_[1];
    const uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
    for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
         index != 0 && index >= first_hashed; ++index) {
      if (void* function = function_at(index, name)) return function;
      if (buckets[bucket_count + index - first_hashed] & 1) break;
    }
    return nullptr;
  }

  void* function_at(uint32_t index, const char* name) const {
    constexpr ElfW(Half) not_default_version = 0x8000;
    const ElfW(Sym)& symbol = symbols_[index];
    const bool usable = symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC &&
                        !(versions_ && versions_[index] & not_default_version);
    return usable && equal(names_ + symbol.st_name, name) ? reinterpret_cast<void*>(base_ + symbol.st_value)
                                                          : nullptr;
  }

  ElfW(Addr) base_;
  const ElfW(Sym) * symbols_ = nullptr;
  const char* names_ = nullptr;
  const ElfW(Half) * versions_ = nullptr;
  const uint32_t* gnu_hash_ = nullptr;
  const uint32_t* classic_hash_ = nullptr;
};

struct Search {
  const char* name;
  bool looking;
  void* found = nullptr;
};

int search_module(dl_phdr_info* module, size_t /*size*/, void* data) {
  Search& search = *static_cast<Search*>(data);
  for (int i = 0; i < module->dlpi_phnum; ++i) {
    if (module->dlpi_phdr[i].p_type != PT_DYNAMIC) continue;
    const auto* dynamic =
        reinterpret_cast<const ElfW(Dyn)*>(module->dlpi_addr + module->dlpi_phdr[i].p_vaddr);
    if (dynamic == _DYNAMIC) {
      search.looking = true;
    } else if (search.looking) {
      search.found = SymbolTable(module->dlpi_addr, dynamic).find(search.name);
    }
  }
  return search.found ? 1 : 0;
}

}  // namespace

void* find_function(const char* name, Among among) {
  Search search{name, among == Among::all_modules};
  ::dl_iterate_phdr(search_module, &search);
  return search.found;
}

}  // namespace jobwake::rank
