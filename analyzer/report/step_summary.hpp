// The few lines that srun prints when a step ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/profile.hpp"
#include "analyzer/jobs/lookup.hpp"
#include "analyzer/jobs/outline.hpp"

namespace jobwake {

/// The last has the command to run next. There are none if nothing was recorded and the user has been told
/// why. It asks no one, so that it costs Slurm nothing.
std::vector<std::string> summarize_step(const JobRequest& request);

/// What follows a command so that it finds the job.
std::string operands_for(const std::string& job, const fs::path& store);

/// The first on some node that the job's standard error has not had.
std::optional<std::string> untold_gap(const Coverage& coverage);

}  // namespace jobwake
