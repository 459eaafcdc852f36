#include "analyzer/gpu/code_image.hpp"

#include "lib/gpu_code/bytes.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/unicode.hpp"

namespace jobwake {
namespace {

/// A name without an end would be read anew for everything that points into it.
std::string_view name_at(std::string_view table, uint64_t offset) {
  constexpr size_t max_shown_name_bytes = 65536;
  return until_zero(table.substr(std::min<uint64_t>(offset, table.size()), max_shown_name_bytes));
}

}  // namespace

CodeImage::CodeImage(std::string bytes) : bytes_(std::move(bytes)) {
  if (elf_extent(bytes_) == 0) fail("it is no 64-bit ELF file");
  elf_version(EV_CURRENT);
  elf_.reset(elf_memory(bytes_.data(), bytes_.size()));
  size_t names_index = 0;
  GElf_Shdr header;
  if (elf_extent(bytes_) > bytes_.size() || elf_getshdrstrndx(handle(), &names_index) != 0 ||
      !gelf_getshdr(elf_getscn(handle(), names_index), &header))
    fail("its table of sections is damaged or truncated");
  const std::string_view names = slice(bytes_, header.sh_offset, header.sh_size);
  for (Elf_Scn* each = nullptr; (each = elf_nextscn(handle(), each)) && gelf_getshdr(each, &header);) {
    sections_.try_emplace(
        name_at(names, header.sh_name),
        Section{header, header.sh_type == SHT_NOBITS ? "" : slice(bytes_, header.sh_offset, header.sh_size)});
  }
  const Section table = section(".symtab");
  if (table.bytes.size() != table.header.sh_size) fail("its table of symbols is damaged or truncated");
  for (size_t at = 0; at + sizeof(Elf64_Sym) <= table.bytes.size(); at += sizeof(Elf64_Sym))
    symbols_.push_back(load<Elf64_Sym>(table.bytes, at));
  if (gelf_getshdr(elf_getscn(handle(), table.header.sh_link), &header))
    symbol_names_ = slice(bytes_, header.sh_offset, header.sh_size);
}

uint16_t CodeImage::machine() const { return load<Elf64_Ehdr>(bytes_, 0).e_machine; }

CodeImage::Section CodeImage::section(std::string_view name) const {
  const auto found = sections_.find(name);
  return found == sections_.end() ? Section() : found->second;
}

std::string_view CodeImage::name_of(const Elf64_Sym& symbol) const {
  return name_at(symbol_names_, symbol.st_name);
}

void CodeImage::patch(const Section& section, uint64_t offset, uint64_t word) {
  if (has_room(section.bytes, offset, sizeof word))
    std::memcpy(&bytes_[section.header.sh_offset + offset], &word, sizeof word);
}

std::vector<Kernel> read_kernels(std::string bytes) {
  CodeImage image(std::move(bytes));
  const bool is_amds = image.machine() == EM_AMDGPU;
  if (!is_amds && image.machine() != EM_CUDA) fail("it is not for a GPU");
  std::vector<Kernel> kernels = is_amds ? read_amd_kernels(image) : read_cuda_kernels(image);
  for (Kernel& kernel : kernels) {
    kernel.symbol = bounded_name(kernel.symbol, max_symbol_bytes);
    kernel.file = bounded_name(kernel.file);
  }
  return kernels;
}

}  // namespace jobwake
