#include "lib/binary/unwind_ranges.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace jobwake {
namespace {

/// Zero for the variable-length encodings, which compilers do not use for addresses.
size_t encoded_size(uint8_t encoding) {
  switch (encoding & 0x07) {
    case DW_EH_PE_udata4: return 4;
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8: return 8;
    default: return 0;
  }
}

uint64_t read_encoded(const uint8_t* bytes, uint8_t encoding) {
  uint64_t value = 0;
  std::memcpy(&value, bytes, encoded_size(encoding));
  const bool extend_sign = (encoding & 0x0f) == DW_EH_PE_sdata4;
  return extend_sign ? static_cast<uint64_t>(int64_t{static_cast<int32_t>(value)}) : value;
}

/// How the entries that share this header encode their addresses.
uint8_t address_encoding(const Dwarf_CIE& cie) {
  size_t at = 0;
  for (const char letter : std::string_view(cie.augmentation)) {
    if (at >= cie.augmentation_data_size) break;
    if (letter == 'R') return cie.augmentation_data[at];
    if (letter == 'L') at += 1;
    if (letter == 'P') at += 1 + encoded_size(cie.augmentation_data[at]);
  }
  return DW_EH_PE_absptr;
}

}  // namespace

UnwindRanges::UnwindRanges(const ElfFile& file)
    : identity_(reinterpret_cast<const unsigned char*>(elf_getident(file.handle(), nullptr))) {
  Elf_Scn* section = file.section(".eh_frame");
  entries_ = section ? elf_rawdata(section, nullptr) : nullptr;
  GElf_Shdr header;
  if (!entries_ || !entries_->d_buf || !gelf_getshdr(section, &header)) return;
  entries_address_ = header.sh_addr;
  find_table(file);
  if (table_.empty()) read_all(file);
}

void UnwindRanges::find_table(const ElfFile& file) {
  // The version, and how all linkers encode the address of .eh_frame, the count of rows and the rows.
  constexpr std::array<uint8_t, 4> usual_start{1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                               DW_EH_PE_datarel | DW_EH_PE_sdata4};
  constexpr size_t count_offset = 8;
  constexpr size_t rows_offset = 12;
  Elf_Scn* section = file.section(".eh_frame_hdr");
  const Elf_Data* data = section ? elf_rawdata(section, nullptr) : nullptr;
  GElf_Shdr header;
  if (!data || !data->d_buf || data->d_size < rows_offset || !gelf_getshdr(section, &header)) return;
  const auto* bytes = static_cast<const uint8_t*>(data->d_buf);
  const uint64_t count = read_encoded(bytes + count_offset, DW_EH_PE_udata4);
  if (!std::equal(usual_start.begin(), usual_start.end(), bytes) ||
      reinterpret_cast<uintptr_t>(bytes) % alignof(Row) != 0 ||
      count > (data->d_size - rows_offset) / sizeof(Row))
    return;
  table_ = {reinterpret_cast<const Row*>(bytes + rows_offset), count};
  table_base_ = header.sh_addr;
}

void UnwindRanges::read_all(const ElfFile& file) {
  constexpr size_t bytes_at_once = size_t{2} << 20;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0, next = 0; dwarf_next_cfi(identity_, entries_, true, at, &next, &entry) == 0;
       at = next) {
    if (next / bytes_at_once != at / bytes_at_once) file.release_pages();
    if (const auto range = range_at(at)) all_.push_back(*range);
  }
  std::ranges::sort(all_, {}, &AddressRange::start);
  file.release_pages();
}

std::optional<AddressRange> UnwindRanges::range_at(uint64_t offset) const {
  const auto read = [&](uint64_t at, Dwarf_CFI_Entry& into) {
    Dwarf_Off next = 0;
    return at < entries_->d_size && dwarf_next_cfi(identity_, entries_, true, at, &next, &into) == 0;
  };
  Dwarf_CFI_Entry entry;
  Dwarf_CFI_Entry common;
  if (!read(offset, entry) || dwarf_cfi_cie_p(&entry)) return std::nullopt;
  if (!read(entry.fde.CIE_pointer, common) || !dwarf_cfi_cie_p(&common)) return std::nullopt;
  const uint8_t encoding = address_encoding(common.cie);
  const size_t size = encoded_size(encoding);
  if (size == 0 || entry.fde.start + 2 * size > entry.fde.end) return std::nullopt;
  uint64_t start = read_encoded(entry.fde.start, encoding);
  if ((encoding & 0x70) == DW_EH_PE_pcrel)
    start += entries_address_ + (entry.fde.start - static_cast<const uint8_t*>(entries_->d_buf));
  return AddressRange{start, start + read_encoded(entry.fde.start + size, encoding)};
}

std::optional<AddressRange> UnwindRanges::find(uint64_t address) const {
  std::optional<AddressRange> range;
  const auto after = std::ranges::partition_point(
      table_, [&](const Row& row) { return table_base_ + row.function <= address; });
  if (after != table_.begin()) range = range_at(table_base_ + std::prev(after)->entry - entries_address_);
  if (const AddressRange* listed = last_starting_by(all_, address)) range = *listed;
  return range && range->contains(address) ? range : std::nullopt;
}

}  // namespace jobwake
