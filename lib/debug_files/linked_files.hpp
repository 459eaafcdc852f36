// Follows the links from one ELF file to others. libdw would open them by itself, whatever they are and
// whoever may read them.
#pragma once

#include <elfutils/libdw.h>

#include "lib/sys/file.hpp"

namespace jobwake {

/// The separate debug file that the module's debug link names, or that has its name with ".debug". `link` may
/// be null. It must have the build id or, for a module without one, the checksum.
Fd open_debug_link(const fs::path& module, const char* link, const std::string& build_id, uint32_t checksum,
                   uid_t owner);

/// Whether some of its DWARF is in a file that it shares with others, as dwz makes them.
bool has_alt_link(Dwarf* dwarf);

/// That file, for the DWARF of the file at `from`.
Fd open_alt_link(Dwarf* dwarf, const fs::path& from, uid_t owner);

/// The unit that has the functions of `unit`: the one in its .dwo file, if it has one that may be read, or
/// else itself. `from` is the file that `unit` is in.
Dwarf_Die unit_with_functions(Dwarf_Die unit, const fs::path& from, uid_t owner);

}  // namespace jobwake
