// Chooses the step whose story is that of its job.
#pragma once

#include <map>
#include <vector>

#include "analyzer/account/ending/step_story.hpp"

namespace jobwake {

/// For the failed steps, what their srun has said in the script, as far as that is recorded.
using Sruns = std::map<const StepStory*, const Failure*>;
Sruns match_sruns(const std::vector<StepStory>& stories);

/// `stories` has one for each step, in the order of their starts. `state` is the job's, if that is known.
///
/// It is the step that still runs; else the one that Slurm ended with the job; else the one whose failure the
/// script did not expect; else the script if it failed; else the last.
const StepStory& choose_story(const std::vector<StepStory>& stories, const JobState& state, int exit_code);

/// mpirun starts its daemons as a step, which may end well whatever becomes of the ranks; its own status is
/// the script's. So the two have one story.
Subject with_mpirun(const StepStory& chosen, const std::vector<StepStory>& stories);

}  // namespace jobwake
