// The ELF image of a cubin or of an AMD code object, in memory.
#pragma once

#include <gelf.h>

#include <span>
#include <unordered_map>

#include "analyzer/gpu/kernels.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

class CodeImage {
 public:
  struct Section {
    GElf_Shdr header{};
    std::string_view bytes;  ///< Empty if it has none in the file.
  };

  /// Throws unless it is a whole 64-bit ELF file.
  explicit CodeImage(std::string bytes);
  CodeImage(const CodeImage&) = delete;

  Elf* handle() const { return elf_.get(); }
  uint16_t machine() const;
  /// All zero if there is none.
  Section section(std::string_view name) const;
  const std::vector<Elf64_Sym>& symbols() const { return symbols_; }
  std::string_view name_of(const Elf64_Sym& symbol) const;
  /// Changes the image, if the word lies within the section.
  void patch(const Section& section, uint64_t offset, uint64_t word);

 private:
  std::string bytes_;
  Owned<Elf, elf_end> elf_;
  std::unordered_map<std::string_view, Section> sections_;
  std::vector<Elf64_Sym> symbols_;
  std::string_view symbol_names_;
};

std::vector<Kernel> read_cuda_kernels(CodeImage& image);
std::vector<Kernel> read_amd_kernels(const CodeImage& image);

/// Gives each kernel the file and line of its first instruction. `symbols` has the number of each one's
/// symbol.
void add_kernel_lines(CodeImage& image, std::span<const uint32_t> symbols, std::vector<Kernel>& kernels);

}  // namespace jobwake
