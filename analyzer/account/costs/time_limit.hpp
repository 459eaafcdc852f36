// Asks Slurm for a job's time limit, which a node does not know before release 23.02.
#pragma once

#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/account/profile.hpp"

namespace jobwake {

/// Only for a job that has completed, and whose recordings lack the limit. `evidence` is that of each of its
/// tasks.
void learn_time_limit(std::span<const Evidence> evidence, Profile& profile);

}  // namespace jobwake
