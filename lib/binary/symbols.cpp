#include "lib/binary/symbols.hpp"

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
