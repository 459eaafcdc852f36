#include "lib/binary/unwind_ranges.hpp"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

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

std::vector<AddressRange> read_unwind_ranges(const ElfFile& file) {
  constexpr size_t bytes_at_once = size_t{2} << 20;
  std::vector<AddressRange> ranges;
  Elf_Scn* section = file.section(".eh_frame");
  Elf_Data* data = section ? elf_rawdata(section, nullptr) : nullptr;
  GElf_Shdr header;
  if (!data || !data->d_buf || !gelf_getshdr(section, &header)) return ranges;

  const auto* identity = reinterpret_cast<const unsigned char*>(elf_getident(file.handle(), nullptr));
  std::unordered_map<Dwarf_Off, uint8_t> encodings;
  Dwarf_CFI_Entry entry;
  for (Dwarf_Off at = 0, next = 0; dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0; at = next) {
    if (next / bytes_at_once != at / bytes_at_once) file.release_pages();
    if (dwarf_cfi_cie_p(&entry)) {
      encodings[at] = address_encoding(entry.cie);
      continue;
    }
    const uint8_t encoding = encodings[entry.fde.CIE_pointer];
    const size_t size = encoded_size(encoding);
    if (size == 0 || entry.fde.start + 2 * size > entry.fde.end) continue;
    uint64_t start = read_encoded(entry.fde.start, encoding);
    if ((encoding & 0x70) == DW_EH_PE_pcrel) {
      start += header.sh_addr + (entry.fde.start - static_cast<const uint8_t*>(data->d_buf));
    }
    ranges.push_back({start, start + read_encoded(entry.fde.start + size, encoding)});
  }
  std::ranges::sort(ranges, [](const auto& a, const auto& b) { return a.start < b.start; });
  return ranges;
}

}  // namespace jobwake
