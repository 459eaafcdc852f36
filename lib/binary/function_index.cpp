#include "lib/binary/function_index.hpp"

#include <algorithm>
#include <tuple>

#include "lib/sys/text.hpp"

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
  std::ranges::sort(symbols_, {}, [](const Entry& each) { return std::pair(each.start, each.name); });
}

void FunctionIndex::add_symbols(Elf_Scn* table, AddressRange starts) {
  // A mebibyte and a half of the table.
  constexpr size_t symbols_at_once = 65536;
  GElf_Shdr header;
  const Elf_Data* data = table ? elf_getdata(table, nullptr) : nullptr;
  if (!data || data->d_type != ELF_T_SYM || !gelf_getshdr(table, &header)) return;
  const Elf_Data* names = elf_rawdata(elf_getscn(file_.handle(), header.sh_link), nullptr);
  if (!names || !names->d_buf) return;
  names_ = {static_cast<const char*>(names->d_buf), names->d_size};

  const std::span all(static_cast<const Elf64_Sym*>(data->d_buf), data->d_size / sizeof(Elf64_Sym));
  if (starts.end == UINT64_MAX) symbols_.reserve(all.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (i % symbols_at_once == symbols_at_once - 1) file_.release_pages();
    const Elf64_Sym& symbol = all[i];
    const int type = GELF_ST_TYPE(symbol.st_info);
    const bool assembly_label = type == STT_NOTYPE && GELF_ST_BIND(symbol.st_info) != STB_LOCAL;
    if ((type != STT_FUNC && !assembly_label) || symbol.st_shndx == SHN_UNDEF) continue;
    if (starts.contains(symbol.st_value) && symbol.st_name != 0 && symbol.st_name < names_.size())
      symbols_.push_back({symbol.st_value, static_cast<uint32_t>(symbol.st_size), symbol.st_name});
  }
}

std::string_view FunctionIndex::name_of(const Entry& symbol) const {
  return until_zero(names_.substr(symbol.name));
}

const FunctionIndex::Entry& FunctionIndex::best_alias(const Entry& last) const {
  // A linker that folds equal functions can give one thousands of names.
  constexpr ptrdiff_t most_compared = 16;
  const Entry* best = &last;
  for (const Entry* each = &last; each != symbols_.data() && &last - each < most_compared;) {
    if ((--each)->start != last.start) break;
    const bool is_better = each->size != best->size ? each->size > best->size
                                                    : obscurity(name_of(*each)) < obscurity(name_of(*best));
    if (is_better) best = each;
  }
  return *best;
}

std::optional<ElfFunction> FunctionIndex::find_once(const ElfFile& file, uint64_t address) {
  // A longer function is still found by its unwind range, without its name.
  constexpr uint64_t longest_function_bytes = uint64_t{1} << 20;
  return FunctionIndex(file, {address - std::min(address, longest_function_bytes), address + 1})
      .find(address);
}

std::optional<ElfFunction> FunctionIndex::find(uint64_t address) {
  const auto symbol_by = [&](uint64_t place) {
    const Entry* last = last_starting_by(symbols_, place);
    return last ? &best_alias(*last) : nullptr;
  };
  const Entry* symbol = symbol_by(address);
  if (symbol && address - symbol->start < symbol->size)
    return ElfFunction{{symbol->start, symbol->start + symbol->size}, without_version(name_of(*symbol))};

  if (!unwind_ranges_) unwind_ranges_.emplace(file_);
  const std::optional<AddressRange> range = unwind_ranges_->find(address);
  if (!range) return std::nullopt;
  // A symbol without a size still names the unwind range that starts at it.
  symbol = symbol_by(range->start);
  const bool named = symbol && symbol->start == range->start && symbol->size == 0;
  return ElfFunction{*range, named ? without_version(name_of(*symbol)) : ""};
}

}  // namespace jobwake
