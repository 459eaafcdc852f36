#include "spank_plugin/rank/symbol_table.hpp"

#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {

SymbolTable::SymbolTable(ElfW(Addr) base, const ElfW(Dyn) * dynamic) : base_(base) {
  for (; dynamic && dynamic->d_tag != DT_NULL; ++dynamic) {
    // glibc relocates these in place, and musl does not.
    const ElfW(Addr) address = dynamic->d_un.d_ptr + (dynamic->d_un.d_ptr < base ? base : 0);
    if (dynamic->d_tag == DT_SYMTAB) symbols_ = reinterpret_cast<const ElfW(Sym)*>(address);
    if (dynamic->d_tag == DT_STRTAB) names_ = reinterpret_cast<const char*>(address);
    if (dynamic->d_tag == DT_VERSYM) versions_ = reinterpret_cast<const ElfW(Half)*>(address);
    if (dynamic->d_tag == DT_GNU_HASH) gnu_hash_ = reinterpret_cast<const uint32_t*>(address);
    if (dynamic->d_tag == DT_HASH) classic_hash_ = reinterpret_cast<const uint32_t*>(address);
    if (dynamic->d_tag == DT_SONAME) soname_offset_ = dynamic->d_un.d_val;
  }
}

void* SymbolTable::find(const char* name) const {
  if (!symbols_ || !names_) return nullptr;
  if (gnu_hash_) return find_by_hash(name);
  for (uint32_t index = 0; classic_hash_ && index < classic_hash_[1]; ++index) {
    if (void* function = function_at(index, name)) return function;
  }
  return nullptr;
}

void* SymbolTable::find_by_hash(const char* name) const {
  uint32_t hash = 5381;
  for (const char* c = name; *c; ++c) hash = hash * 33 + static_cast<unsigned char>(*c);
  const uint32_t bucket_count = gnu_hash_[0];
  const uint32_t first_hashed = gnu_hash_[1];
  const uint32_t* buckets = gnu_hash_ + 4 + gnu_hash_[2] * (sizeof(ElfW(Addr)) / sizeof(uint32_t));
  for (uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0; index != 0 && index >= first_hashed;
       ++index) {
    // The chain has each symbol's hash, but for the last bit, which marks its end.
    const uint32_t link = buckets[bucket_count + index - first_hashed];
    if (void* function = (link | 1) == (hash | 1) ? function_at(index, name) : nullptr) return function;
    if (link & 1) break;
  }
  return nullptr;
}

void* SymbolTable::function_at(uint32_t index, const char* name) const {
  constexpr ElfW(Half) not_default_version = 0x8000;
  const ElfW(Sym)& symbol = symbols_[index];
  const bool is_default = !(versions_ && versions_[index] & not_default_version);
  if (symbol.st_shndx == SHN_UNDEF || !is_default || !equal(names_ + symbol.st_name, name)) return nullptr;
  const ElfW(Addr) address = base_ + symbol.st_value;
  switch (ELF64_ST_TYPE(symbol.st_info)) {
    case STT_OBJECT:
    case STT_FUNC: return reinterpret_cast<void*>(address);
    case STT_GNU_IFUNC: return reinterpret_cast<void* (*)()>(address)();
    default: return nullptr;
  }
}

}  // namespace jobwake::rank
