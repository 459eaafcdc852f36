// Tells the first failure of a step from those that followed from it, by their kind and by their order.
#pragma once

#include "analyzer/diagnose/common_clock.hpp"
#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// One rank's end, by its own notice or else by its task's exit status.
struct RankEnd {
  FirstFailure::Kind kind = FirstFailure::Kind::signal;
  int code = 0;
  const NodeRecording* file = nullptr;
  uint32_t task = 0;
  const Failure* notice = nullptr;
  uint64_t time_us = 0;  ///< On its node's scale.
  int64_t common_us = 0;
};

struct StepEnd {
  /// The first failure, then those of its kind that cannot have followed from it. None if no rank failed.
  std::vector<RankEnd> first;
  /// The first sign of the tasks' being killed from outside, and by what.
  std::optional<RankEnd> teardown;
  int teardown_signal = 0;
  /// The first failure is a SIGKILL, but so was every other end: it may be a teardown that was slow to
  /// spread.
  bool may_be_teardown = false;

  /// What began it all, if the step did not simply finish.
  const RankEnd* origin() const;
  StepEnd as_teardown() const { return {.teardown = first.front(), .teardown_signal = first.front().code}; }
};

/// `ended_by_slurm`: the job is known to have been cancelled or the like.
StepEnd find_step_end(const Files& files, const CommonClock& clock, bool ended_by_slurm);

/// A handler caught Slurm's SIGTERM, and the step did not go on for long after it.
bool ends_by_sigterm(const NodeRecording& file);

/// Whatever its daemon's exit status says.
bool has_failed_launched_rank(const NodeRecording& file);

/// A task's ending as a shell script would pass it on, with 128 and more for a signal.
int ending_signal(uint32_t wait_status);
bool is_crash_signal(int signal);
bool is_teardown_signal(int signal);

}  // namespace jobwake
