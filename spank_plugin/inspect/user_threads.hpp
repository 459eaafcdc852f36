// Names, judges and unwinds the user-level threads of one process, as a descriptor says.
#pragma once

#include "config/runtime_descriptor.hpp"
#include "spank_plugin/inspect/target.hpp"
#include "spank_plugin/protocol/inspection.hpp"

namespace jobwake {

/// Those of the first runtime that the process holds.
Inspection read_user_threads(Target& target, const std::vector<RuntimeDescriptor>& runtimes);

}  // namespace jobwake
