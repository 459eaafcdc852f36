// Puts the library between a program and its MPI. It exports none of MPI's names, which a program could take
// for an MPI. It changes only those entries in the modules' tables of imports that lead to a real one, so
// another tool's wrappers stay in front.
#pragma once

namespace jobwake::rank {

/// Before `main`, and whenever modules may have been loaded since.
void hook_mpi_in_new_modules();

}  // namespace jobwake::rank
