// Our entries in LD_PRELOAD. The loader prints an error for each that it cannot find. Async-signal-safe.
#pragma once

#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {

/// Appends the path of the rank library as these variables have it, or nothing.
void add_preloaded_path(char* const* variables, Line& path);

/// Takes our entries out, in place.
void remove_own_preloads(char* const* variables);

/// Before an exec: does that if the process no longer sees our files, as after it has entered a container.
void remove_preloads_out_of_reach(char* const* variables);

}  // namespace jobwake::rank
