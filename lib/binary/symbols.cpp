#include "lib/binary/symbols.hpp"
#include <algorithm>

namespace jobwake {
namespace {

std::optional<uint64_t> symbol_in(const ElfFile& file, Elf_Scn* table, std::string_view wanted) {
  GElf_Shdr header;
  Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || !gelf_getshdr(table, &header)) return std::nullopt;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol); ++i) {
    if (symbol.st_shndx == SHN_UNDEF) continue;
    const char* name = elf_strptr(file.handle(), header.sh_link, symbol.st_name);
    if (name && *name == wanted.front() && wanted == name) return symbol.st_value;
  }
  return std::nullopt;
}

}  // namespace

std::optional<uint64_t> exported_symbol(const ElfFile& file, std::string_view name) {
  return name.empty() ? std::nullopt : symbol_in(file, file.section(".dynsym"), name);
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
