// How mismatched collective calls are written for people.
#pragma once

#include "analyzer/account/mpi/mismatches.hpp"
#include "analyzer/symbols/names.hpp"

namespace jobwake {

std::string_view differs_in_name(DiffersIn in);

/// As in "MPI_COMM_WORLD" and "the communicator from MPI_Comm_split (grid.f90:31)".
std::string communicator_words(const CommunicatorName& name, const Names& names);
/// As in "call 1,204 on MPI_COMM_WORLD".
std::string mismatched_call_words(const Mismatch& mismatch, const Names& names);
/// As in "Ranks 0-62 called MPI_Allreduce (solver.f90:210); rank 63 called MPI_Bcast (output.f90:88)."
std::string parties_sentence(const Mismatch& mismatch, const Names& names);
std::string mismatch_remedy(const Mismatch& mismatch);

}  // namespace jobwake
