// Decides which exits are worth a notice: those of a rank's program, with an error or before MPI_Finalize,
// and those of other processes that have something to tell.
#pragma once

namespace jobwake::rank {

/// Before `main`.
void watch_exits();

/// At `exit`, before the program's exit handlers.
void note_exit(int status);
/// At `_exit`, which may come from a signal handler.
void note_immediate_exit(int status);
/// At MPI_Finalize, where Python waits for the other ranks even after an exception.
void note_finalizing();
/// After the program's exit handlers, one of which may have finalised MPI, and before MPI's destructors.
void note_unloading();

}  // namespace jobwake::rank
