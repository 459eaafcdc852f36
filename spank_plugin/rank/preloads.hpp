// Our entries in LD_PRELOAD. The loader prints an error for each that it cannot find. Async-signal-safe.
#pragma once

#include "spank_plugin/rank/strings.hpp"

namespace jobwake::rank {

/// The path of the rank library as these variables have it. Empty if they do not.
std::string_view preloaded_path(char* const* variables);

/// Takes our entries out, in place.
void remove_own_preloads(char* const* variables);

/// Whether the process no longer sees that file, as after it has entered a container.
bool is_out_of_reach(std::string_view library);

}  // namespace jobwake::rank
