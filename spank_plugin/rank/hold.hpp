// hold=start: keeps a rank's program before its main until someone lets it go.
#pragma once

#include "spank_plugin/board/board.hpp"

// The MPIR interface. These take the place of an MPI library's own, so one gate serves both.
extern "C" {
[[gnu::visibility("default")]] extern volatile int MPIR_debug_gate;
[[gnu::visibility("default")]] extern volatile int MPIR_being_debugged;
}

namespace jobwake::rank {

/// Returns at once unless this process is the program of a rank that is to be held, and the first such.
void hold_if_asked(board::Board& shared);

}  // namespace jobwake::rank
