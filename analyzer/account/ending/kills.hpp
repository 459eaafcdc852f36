// Tells the kill of single ranks, by a person or a limit, from Slurm's kill of their step.
#pragma once

#include <span>

#include "analyzer/account/ending/rank_ends.hpp"

namespace jobwake {

/// Tasks that are killed together end within this time.
constexpr int64_t teardown_spread_us = 2'000'000;

enum class Killer : uint8_t {
  slurm,
  another,
  probably_another  ///< A kill of the step that reached one node long before the others would look the same.
};

/// `kill` is the first of `ends`. `ended_by_slurm`: the job is known to have been cancelled or the like.
Killer killer_of(const RankEnd& kill, std::span<const RankEnd> ends, const Files& files,
                 const CommonClock& clock, bool ended_by_slurm);

}  // namespace jobwake
