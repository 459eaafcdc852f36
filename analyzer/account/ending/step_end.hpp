// Tells the first failure of a step from those that followed from it, by their kind and by their order.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/account/ending/rank_ends.hpp"

namespace jobwake {

struct StepEnd {
  /// The first failure, then those of its kind that cannot have followed from it. None if no rank failed.
  std::vector<RankEnd> first;
  /// The first sign of the tasks' being killed from outside, and by what.
  std::optional<RankEnd> teardown;
  int teardown_signal = 0;
  /// The first failure is a SIGKILL of several ranks at once, or one of which Slurm may be the sender after
  /// all.
  bool may_be_teardown = false;
  std::optional<RankEnd> crash_in_teardown;

  /// What began it all, if the step did not simply finish.
  const RankEnd* origin() const;
};

/// `ended_by_slurm`: the job is known to have been cancelled or the like.
StepEnd find_step_end(const Files& files, const CommonClock& clock, bool ended_by_slurm);

}  // namespace jobwake
