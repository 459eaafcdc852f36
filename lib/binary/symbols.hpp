// Looks up one symbol by its name, and the libraries that a file names.
#pragma once

#include "lib/binary/elf_file.hpp"

namespace jobwake {

/// Its address, if the file defines it and lets other files see it.
std::optional<uint64_t> exported_symbol(const ElfFile& file, std::string_view name);
/// The same for local symbols too, unless the file is stripped.
std::optional<uint64_t> defined_symbol(const ElfFile& file, std::string_view name);

struct LibraryNames {
  std::string own;  ///< Its SONAME.
  std::vector<std::string> needed;
};

LibraryNames library_names(const ElfFile& file);

}  // namespace jobwake
