// libdw unpacks all of a file's compressed DWARF into memory, which may be gigabytes. A copy on disk with
// plain sections can be mapped instead, and costs only the pages that are read.
#pragma once

#include <string>

#include "lib/sys/handles.hpp"

namespace jobwake {

/// The file itself unless its sections unpack to more than 256 MiB; else a nameless copy in the temporary
/// directory. Reports its progress on standard error. Throws if the copy cannot be made.
Fd with_large_sections_unpacked(Fd file, const std::string& name);

}  // namespace jobwake
