// Finds the process of a running job's rank, for a debugger.
#pragma once

#include <optional>

#include "analyzer/jobs/runs.hpp"

namespace jobwake {

struct RankProcess {
  Step step;
  uint32_t pid = 0;
  bool held = false;
};

/// The files of the steps that had not ended at their last checkpoint, the latest first.
std::vector<const NodeRecording*> running_files(const Run& run);

/// The process that was held for the rank; else, unless `only_held`, its living one with the most CPU time.
std::optional<RankProcess> find_rank_process(const Run& run, uint32_t rank, bool only_held);

}  // namespace jobwake
