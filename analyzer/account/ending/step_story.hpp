// How one step has ended, by its recordings and Slurm's word.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/account/ending/step_end.hpp"
#include "analyzer/jobs/outline.hpp"

namespace jobwake {

/// What a story is about.
struct Subject {
  const StepOutline* step = nullptr;
  /// The step's, and the script's too if an mpirun there has ranks in both.
  Files files;
  bool by_launcher = false;  ///< The ranks are mpirun's, and not Slurm's tasks.
};

struct StepStory {
  Subject subject;
  CommonClock clock;
  StepEnd end;
  /// What happened. If the tasks went on after a failure and ended well, it is that failure's.
  Verdict verdict = Verdict::completed;
  bool went_on = false;
  bool still_running = false;
  JobState slurm_state;                ///< How the step was ended from outside, if it was: the job's state.
  std::set<std::string> silent_nodes;  ///< Those that are lost.
  std::vector<std::string> unrecorded_nodes;
  size_t lone_ranks = 0;  ///< See singletons.hpp.

  Fate fate() const { return {went_on ? Verdict::completed : verdict, went_on || lone_ranks > 0}; }
};

StepStory story_of(const Subject& subject, const Evidence& evidence, bool ended_by_slurm);

}  // namespace jobwake
