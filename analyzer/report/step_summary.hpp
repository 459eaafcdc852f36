// The few lines that srun prints when a step ends.
#pragma once

#include <string>
#include <vector>

#include "analyzer/jobs/lookup.hpp"

namespace jobwake {

/// The last has the command to run next. There are none if nothing was recorded and the user has been told
/// why. It asks no one, so that it costs Slurm nothing.
std::vector<std::string> summarize_step(const JobRequest& request);

}  // namespace jobwake
