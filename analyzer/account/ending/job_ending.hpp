// Decides how a job and each of its steps have ended. Every command says what this has decided.
#pragma once

#include <optional>

#include "analyzer/account/ending/step_story.hpp"

namespace jobwake {

/// It points into its evidence and into itself.
struct JobEnding {
  JobOutline job;                  ///< With the fates.
  std::optional<StepStory> story;  ///< Of the step that stands for the job; none without a recording.
  const Failure* srun = nullptr;   ///< Of that step, whose output has gone through it.
  JobState state;                  ///< The job's own, by its script or by Slurm; unknown if neither tells.
  bool by_slurm_alone = false;     ///< No recording shows how the job ended.

  JobEnding() = default;
  JobEnding(JobEnding&&) = default;
};

JobEnding decide_ending(const Evidence& evidence);

}  // namespace jobwake
