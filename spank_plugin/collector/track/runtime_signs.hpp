// Tells which of a process's files holds MPI or a runtime with threads of its own, without reading their
// DWARF.
#pragma once

#include "config/runtime_descriptor.hpp"
#include "spank_plugin/collector/unwind/code_module.hpp"

namespace jobwake {

bool holds_mpi(const CodeModule& module, bool is_program);
bool holds_runtime(const CodeModule& module, bool is_program, const RuntimeDescriptor& runtime);

}  // namespace jobwake
