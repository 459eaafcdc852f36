// What this process is to its rank.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Set by `look_for_mpi` before `main`, when it is safe to look.
extern bool in_mpi_program;
void look_for_mpi();

bool is_own_file_named(const char* name);

/// By the site's policy.
bool is_left_alone(const board::Board& shared);

/// Tells the rank's program from a script around it, and from the script's own `mkdir` and `date`.
/// Async-signal-safe.
bool is_the_program(const board::Board& shared);

/// mpirun's word goes before Slurm's, whose task is then only mpirun or its daemon. Async-signal-safe.
uint32_t own_rank();

}  // namespace jobwake::rank
