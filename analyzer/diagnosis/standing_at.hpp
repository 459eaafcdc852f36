// Finds among the little that is kept of a thread's past where it stood at a moment.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

/// Slurm's signal takes this long to reach all nodes, and the ranks that it reaches last see their peers go.
constexpr uint64_t signal_spread_us = 300'000;

inline uint64_t elapsed(uint64_t from_us, uint64_t until_us) {
  return until_us - std::min(from_us, until_us);
}

Standing standing_at(const Recording& recording, const Thread& thread, uint64_t moment_us);

}  // namespace jobwake
