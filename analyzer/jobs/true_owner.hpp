// Tells whose job an id means. Anyone can record under any id, and ids are used again.
#pragma once

#include "analyzer/jobs/runs.hpp"

namespace jobwake {

struct MeantRun {
  size_t index = 0;
  std::string note;  ///< Empty unless someone else has that id too.
};

/// Of the runs that were found under `job`, the latest of the user whose job Slurm says it is; or else the
/// latest. Slurm is not asked if all are the caller's own.
MeantRun choose_by_owner(const std::string& job, const std::vector<Run>& runs);

}  // namespace jobwake
