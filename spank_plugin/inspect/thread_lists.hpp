// Follows a descriptor's walks from the root to each thread. The lists may be corrupt, and may change
// meanwhile.
#pragma once

#include <functional>

#include "spank_plugin/inspect/values.hpp"

namespace jobwake {

/// Gives the reason if some threads were not reached.
std::string walk_thread_lists(const RuntimeDescriptor& runtime, Target& target, ValueReader& values,
                              const std::function<void(const Value&)>& visit);

}  // namespace jobwake
