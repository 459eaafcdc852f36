// Finds the very file that a job ran, and its debug information: at its path, among the binaries kept in the
// store, or by its build id under /usr/lib/debug and from the user's debuginfod servers.
#pragma once

#include <elfutils/libdwfl.h>

#include "lib/recording/path_records.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

struct ModuleFiles {
  Owned<Dwfl, dwfl_end> session;
  Dwarf* dwarf = nullptr;  ///< Null if there is no debug information.
  Dwarf_Addr shift = 0;    ///< To add to a recorded address.
  fs::path dwarf_path;     ///< Where the file with the DWARF really is.
};

/// Opens only what `owner` may read.
/// Throws, saying what is wrong with the file at the module's path, if there is no such file anywhere.
ModuleFiles open_module_files(const Module& module, const fs::path& kept_binaries, uid_t owner);

}  // namespace jobwake
