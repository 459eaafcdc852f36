// The few lines that srun prints when a step ends.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/jobs/lookup.hpp"
#include "analyzer/jobs/outline.hpp"
#include "analyzer/report/report.hpp"

namespace jobwake {

/// The last has the command to run next. There are none if nothing was recorded and the user has been told
/// why. It asks no one, so that it costs Slurm nothing.
std::vector<std::string> summarize_step(const JobRequest& request);

/// What follows a command so that it finds the job.
std::string operands_for(const std::string& job, const fs::path& store);

/// Where the time went, or why that cannot be told.
const std::string& time_or_caveat(const Report& report);

/// The first on some node that the job's standard error has not had.
std::optional<std::string> untold_gap(const Coverage& coverage);

}  // namespace jobwake
