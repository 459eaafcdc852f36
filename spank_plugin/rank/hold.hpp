// Keeps a rank's program, before its main or at its failure, until someone lets it go.
#pragma once

#include "spank_plugin/board/board.hpp"

// The MPIR interface. These take the place of an MPI library's own, so one gate serves both.
#pragma GCC visibility push(default)
extern "C" {
extern volatile int MPIR_debug_gate;
extern volatile int MPIR_being_debugged;
extern volatile int MPIR_debug_state;
extern const char* volatile MPIR_debug_abort_string;
void MPIR_Breakpoint();
}
#pragma GCC visibility pop

namespace jobwake::rank {

/// For hold=start. Returns at once unless this is the program of a rank that is to be held, and has not been
/// before.
void hold_at_start(board::Board& shared);

/// For hold=abort, likewise. `what` and `number` make a phrase such as "got signal 11". Async-signal-safe.
void hold_at_abort(board::Board& shared, const char* what, int number);

}  // namespace jobwake::rank
