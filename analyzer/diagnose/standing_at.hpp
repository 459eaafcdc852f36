// Finds among the little that is kept of a thread's past where it stood at a moment.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

/// When a step began to end, on one node's scale.
struct Moment {
  uint64_t time_us = 0;
  /// From then on, the end may have disturbed this node's ranks. What lasted until then counts as having
  /// lasted until the moment.
  uint64_t earliest_us = 0;
};

Standing standing_at(const Recording& recording, const Thread& thread, Moment moment);

}  // namespace jobwake
