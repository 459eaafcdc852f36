// Reads and changes a module's table of imported functions.
#pragma once

#include "spank_plugin/rank/modules.hpp"

namespace jobwake::rank {

struct Import {
  const char* name;
  void** slot;
  bool is_bound;  ///< Otherwise the loader will look for the function at its first call.
};

void for_each_import(const dl_phdr_info& module, void (*visit)(const dl_phdr_info&, const Import&));

/// False if the table is read-only, and must stay so.
bool redirect(const dl_phdr_info& module, const Import& import, void* function);

}  // namespace jobwake::rank
