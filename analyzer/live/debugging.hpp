// Reaches the ranks of a running job for a debugger. Slurm takes the commands to its nodes.
#pragma once

#include <cstdint>

#include "analyzer/jobs/lookup.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {

/// Replaces this process by gdb on the rank's node.
[[noreturn]] void attach_to_rank(const JobRequest& request, uint32_t rank, const Words& gdb_options);

/// Lets held ranks go on, and prints a line for each step.
void release_ranks(const JobRequest& request);

}  // namespace jobwake
