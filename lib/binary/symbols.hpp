// Looks up one symbol by its name or address, and the libraries that a file names.
#pragma once

#include "lib/binary/elf_file.hpp"

namespace jobwake {

/// Its address, if the file defines it and lets other files see it.
std::optional<uint64_t> exported_symbol(const ElfFile& file, std::string_view name);
/// The same for local symbols too, unless the file is stripped.
std::optional<uint64_t> defined_symbol(const ElfFile& file, std::string_view name);

/// The symbol of the variable that has this address in it; empty if there is none.
std::string variable_at(const ElfFile& file, uint64_t address);

struct LibraryNames {
  std::string own;  ///< Its SONAME.
  std::vector<std::string> needed;
};

LibraryNames library_names(const ElfFile& file);

}  // namespace jobwake
