// The modules that are loaded.
#pragma once

#include <link.h>

#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/symbol_table.hpp"

namespace jobwake::rank {

/// Null if it has none of that type.
inline const ElfW(Phdr) * segment_of(const dl_phdr_info& module, uint32_t type) {
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    if (module.dlpi_phdr[i].p_type == type) return &module.dlpi_phdr[i];
  }
  return nullptr;
}

inline const ElfW(Dyn) * dynamic_section(const dl_phdr_info& module) {
  const ElfW(Phdr)* segment = segment_of(module, PT_DYNAMIC);
  return segment ? reinterpret_cast<const ElfW(Dyn)*>(module.dlpi_addr + segment->p_vaddr) : nullptr;
}

inline SymbolTable symbols_of(const dl_phdr_info& module) {
  return {module.dlpi_addr, dynamic_section(module)};
}

inline bool contains(const dl_phdr_info& module, const void* address) {
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const ElfW(Phdr)& segment = module.dlpi_phdr[i];
    const uint64_t offset = reinterpret_cast<uint64_t>(address) - module.dlpi_addr - segment.p_vaddr;
    if (segment.p_type == PT_LOAD && offset < segment.p_memsz) return true;
  }
  return false;
}

/// Calls `visit` for each module in load order, under the loader's lock, until that returns true.
template <class Visit>
bool any_module(Visit visit) {
  void* iterate = find_function("dl_iterate_phdr", Among::c_library);
  const auto pass_on = [](dl_phdr_info* module, size_t /*size*/, void* data) {
    return (*static_cast<Visit*>(data))(*module) ? 1 : 0;
  };
  return iterate && reinterpret_cast<decltype(&::dl_iterate_phdr)>(iterate)(pass_on, &visit) != 0;
}

}  // namespace jobwake::rank
