#include "lib/binary/function_index.hpp"

#include <algorithm>
#include <tuple>

#include "lib/binary/unwind_ranges.hpp"

namespace jobwake {
namespace {

std::string_view without_version(std::string_view symbol) { return symbol.substr(0, symbol.find('@')); }

/// Of several names for one function, users know `read` better than `__read`, and `MPI_Send` than
/// `PMPI_Send`.
auto obscurity(std::string_view symbol) {
  const bool old_version = symbol.find('@') != std::string::npos && symbol.find("@@") == std::string::npos;
  return std::tuple(old_version, symbol.find_first_not_of('_'), without_version(symbol).size(), symbol);
}

}  // namespace

FunctionIndex::FunctionIndex(const ElfFile& file, AddressRange starts) : file_(file) {
  Elf_Scn* full_table = file.section(".symtab");
  add_symbols(full_table ? full_table : file.section(".dynsym"), starts);
  std::ranges::sort(symbols_, [](const Entry& a, const Entry& b) {
    if (a.start != b.start) return a.start < b.start;
    return a.size != b.size ? a.size > b.size : obscurity(a.name) < obscurity(b.name);
  });
  const auto same_start = [](const Entry& a, const Entry& b) { return a.start == b.start; };
  symbols_.erase(std::unique(symbols_.begin(), symbols_.end(), same_start), symbols_.end());
}

void FunctionIndex::add_symbols(Elf_Scn* table, AddressRange starts) {
  GElf_Shdr header;
  Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || !gelf_getshdr(table, &header)) return;
  GElf_Sym symbol;
  for (int i = 0; gelf_getsym(data, i, &symbol); ++i) {
    const int type = GELF_ST_TYPE(symbol.st_info);
    const bool assembly_label = type == STT_NOTYPE && GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
    if ((type != STT_FUNC && !assembly_label) || symbol.st_shndx == SHN_UNDEF) continue;
    if (!starts.contains(symbol.st_value)) continue;
    const char* name = elf_strptr(file_.handle(), header.sh_link, symbol.st_name);
    if (name && *name) symbols_.push_back({symbol.st_value, symbol.st_size, name});
  }
}

std::optional<ElfFunction> FunctionIndex::find_once(const ElfFile& file, uint64_t address) {
  // A longer function is still found by its unwind range, without its name.
  constexpr uint64_t longest_function_bytes = uint64_t{1} << 20;
  return FunctionIndex(file, {address - std::min(address, longest_function_bytes), address + 1})
      .find(address);
}

std::optional<ElfFunction> FunctionIndex::find(uint64_t address) {
  const Entry* symbol = last_starting_by(symbols_, address);
  if (symbol && address - symbol->start < symbol->size) {
    return ElfFunction{{symbol->start, symbol->start + symbol->size}, without_version(symbol->name)};
  }
  if (!unwind_ranges_) unwind_ranges_ = read_unwind_ranges(file_);
  const AddressRange* range = last_starting_by(*unwind_ranges_, address);
  if (!range || !range->contains(address)) return std::nullopt;
  // A symbol without a size still names the unwind range that starts at it.
  symbol = last_starting_by(symbols_, range->start);
  const bool named = symbol && symbol->start == range->start && symbol->size == 0;
  return ElfFunction{*range, named ? without_version(symbol->name) : ""};
}

}  // namespace jobwake
