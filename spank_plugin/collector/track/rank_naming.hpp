// Gives a process the rank that its launcher has, where that is not Slurm's, and marks a rank's helpers.
#pragma once

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// Looks at the arguments and variables of each process once for each program that it runs.
void name_new_ranks(const ProcessTable& table, Recorder& recorder);

}  // namespace jobwake
