// In a cubin's line table every function starts at address 0, and only a relocation tells which one is meant.

#include <elfutils/libdw.h>

#include "analyzer/gpu/code_image.hpp"
#include "lib/debug_files/linked_files.hpp"
#include "lib/gpu_code/bytes.hpp"

namespace jobwake {
namespace {

uint64_t address_of_symbol(uint64_t number) { return (number + 1) << 32; }

void relocate_lines(CodeImage& image, const CodeImage::Section& lines) {
  for (const auto& [name, row_bytes] :
       {std::pair{".rel.debug_line", sizeof(Elf64_Rel)}, {".rela.debug_line", sizeof(Elf64_Rela)}}) {
    const std::string_view rows = image.section(name).bytes;
    for (size_t at = 0; has_room(rows, at, row_bytes); at += row_bytes) {
      const auto row = load<Elf64_Rel>(rows, at);
      const uint64_t addend = row_bytes == sizeof row ? load<uint64_t>(lines.bytes, row.r_offset)
                                                      : load<uint64_t>(rows, at + sizeof row);
      image.patch(lines, row.r_offset, address_of_symbol(ELF64_R_SYM(row.r_info)) + addend);
    }
  }
}

}  // namespace

void add_kernel_lines(CodeImage& image, std::span<const uint32_t> symbols, std::vector<Kernel>& kernels) {
  const CodeImage::Section table = image.section(".debug_line");
  if (table.bytes.empty() || kernels.empty()) return;
  relocate_lines(image, table);
  std::unordered_map<uint64_t, Kernel*> without_line;
  for (size_t i = 0; i < kernels.size(); ++i) without_line[address_of_symbol(symbols[i])] = &kernels[i];

  const Owned<Dwarf, dwarf_end> dwarf(dwarf_begin_elf(image.handle(), DWARF_C_READ, nullptr));
  // No compiler gives a cubin such a link, and libdw would open whatever it names.
  if (dwarf && has_alt_link(dwarf.get())) return;
  Dwarf_CU* unit = nullptr;
  Dwarf_Lines* lines = nullptr;
  size_t count = 0;
  // -lineinfo gives no compilation units to go by.
  for (Dwarf_Off at = 0;
       dwarf && dwarf_next_lines(dwarf.get(), at, &at, &unit, nullptr, nullptr, &lines, &count) == 0;) {
    for (size_t i = 0; i < count; ++i) {
      Dwarf_Line* row = dwarf_onesrcline(lines, i);
      Dwarf_Addr address = 0;
      int line = 0;
      const char* file = dwarf_linesrc(row, nullptr, nullptr);
      if (!file || dwarf_lineaddr(row, &address) != 0 || dwarf_lineno(row, &line) != 0 || line <= 0) continue;
      // Before its first line, a kernel may have instructions that have none.
      if (const auto found = without_line.extract(address >> 32 << 32)) {
        found.mapped()->file = file;
        found.mapped()->line = line;
      }
    }
  }
}

}  // namespace jobwake
