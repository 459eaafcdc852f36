// The bounds of every function that .eh_frame describes, which survive stripping.
#pragma once

#include <vector>

#include "lib/binary/elf_file.hpp"

namespace jobwake {

/// Sorted by start. A malformed entry ends the list.
std::vector<AddressRange> read_unwind_ranges(const ElfFile& file);

}  // namespace jobwake
