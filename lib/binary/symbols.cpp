#include "lib/binary/symbols.hpp"
#include <algorithm>

namespace jobwake {
namespace {

/// The places in a table of symbols, from `first` to before `end`.
struct Places {
  size_t first = 0;
  size_t end = SIZE_MAX;
};

/// Those of `.dynsym` where a name can be. A large library has megabytes of names.
Places places_by_hash(const ElfFile& file, std::string_view name) {
  constexpr size_t header_words = 4;
  const Elf_Data* data = elf_rawdata(file.section(".gnu.hash"), nullptr);
  if (!data || !data->d_buf || reinterpret_cast<uintptr_t>(data->d_buf) % sizeof(uint32_t) != 0) return {};
  const std::span words(static_cast<const uint32_t*>(data->d_buf), data->d_size / sizeof(uint32_t));
  if (words.size() < header_words || words[0] == 0) return {};
  const size_t first_hashed = words[1];
  const size_t buckets = header_words + size_t{2} * words[2];
  const size_t chains = buckets + words[0];
  if (chains > words.size()) return {};

  uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  const size_t first = words[buckets + hash % words[0]];
  if (first == 0 || first < first_hashed) return {0, 0};
  // The last bit marks the end of a bucket.
  size_t last = first;
  while (chains + last - first_hashed < words.size() && (words[chains + last - first_hashed] & 1) == 0)
    ++last;
  return {first, last + 1};
}

std::optional<uint64_t> symbol_in(const ElfFile& file, Elf_Scn* table, std::string_view wanted,
                                  Places places = {}) {
  GElf_Shdr header;
  Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || !gelf_getshdr(table, &header)) return std::nullopt;
  GElf_Sym symbol;
  for (size_t i = places.first; i < places.end && gelf_getsym(data, static_cast<int>(i), &symbol); ++i) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const char* name = elf_strptr(file.handle(), header.sh_link, symbol.st_name);
    if (name && *name == wanted.front() && wanted == name) return symbol.st_value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> exported_symbol(const ElfFile& file, std::string_view name) {
  return name.empty() ? std::nullopt
                      : symbol_in(file, file.section(".dynsym"), name, places_by_hash(file, name));
}

std::optional<uint64_t> defined_symbol(const ElfFile& file, std::string_view name) {
  const auto exported = exported_symbol(file, name);
  return exported || name.empty() ? exported : symbol_in(file, file.section(".symtab"), name);
}

std::string variable_at(const ElfFile& file, uint64_t address) {
  // The heap and the stacks lie beyond, and a table of symbols can be large.
  GElf_Shdr header;
  uint64_t end = 0;
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(file.handle(), each)) && gelf_getshdr(each, &header);) {
    if (header.sh_flags & SHF_ALLOC) end = std::max(end, header.sh_addr + header.sh_size);
  }
  if (address >= end) return "";
  Elf_Scn* table = file.section(".symtab") ? file.section(".symtab") : file.section(".dynsym");
  Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || !gelf_getshdr(table, &header)) return "";
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol); ++i) {
    if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || address - symbol.st_value >= symbol.st_size) continue;
    const char* name = elf_strptr(file.handle(), header.sh_link, symbol.st_name);
    return name ? name : "";
  }
  return "";
}

LibraryNames library_names(const ElfFile& file) {
  LibraryNames names;
  GElf_Shdr header;
  Elf_Scn* table = file.section(".dynamic");
  Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || !gelf_getshdr(table, &header)) return names;
  GElf_Dyn entry;
  for (int i = 0; gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; ++i) {
    if (entry.d_tag != DT_NEEDED && entry.d_tag != DT_SONAME) continue;
    const char* name = elf_strptr(file.handle(), header.sh_link, entry.d_un.d_val);
    if (name) (entry.d_tag == DT_SONAME ? names.own : names.needed.emplace_back()) = name;
  }
  return names;
}

}  // namespace jobwake
