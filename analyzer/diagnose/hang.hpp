// Decides whether a step is hung, and who keeps the others waiting. A step is hung only if no rank at all
// makes progress.
#pragma once

#include "analyzer/diagnose/stacks.hpp"

namespace jobwake {

/// `certain_after` is [diagnosis] hang_seconds.
std::optional<Hang> judge_hang(const std::vector<RankPosition>& ranks, const StackTable& stacks,
                               Duration certain_after);

/// For as long as it takes to suspect a hang, and at least for a second.
bool stands_in_mpi(const RankPosition& rank, const StackTable& stacks, Duration certain_after);

/// The ranks that the others wait for, given a hang.
std::vector<RankPosition> culprits_of_hang(const std::vector<RankPosition>& ranks, const StackTable& stacks);

/// Adds the cycles and near misses in its queues to a diagnosis. A cycle makes a hang certain, and has its
/// culprits.
void judge_waits(const std::vector<RankPosition>& ranks, const StackTable& stacks, Duration certain_after,
                 Diagnosis& diagnosis);

/// The living rank that has made progress last, preferring one outside of MPI.
std::optional<RankPosition> latest_worker(const std::vector<RankPosition>& ranks, const StackTable& stacks);

}  // namespace jobwake
