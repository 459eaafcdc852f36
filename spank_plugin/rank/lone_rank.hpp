// Finds out whether MPI has left this process alone in a world of its own, though the launcher has started
// several.
#pragma once

namespace jobwake::rank {

/// Between MPI_Init and MPI_Finalize. Takes the loader's lock.
bool mpi_is_open();

/// Asks MPI, so this is not for a signal handler.
void tell_if_alone_in_mpi();

}  // namespace jobwake::rank
