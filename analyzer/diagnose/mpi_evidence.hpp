// Gathers the logs of MPI calls as the nodes are read, and adds what they prove to a diagnosis.
#pragma once

#include <span>
#include "analyzer/diagnose/logged_ranks.hpp"
#include "analyzer/diagnose/stacks.hpp"

namespace jobwake {

class MpiEvidence {
 public:
  /// `stacks` must be in use for the recording. `standing` has its ranks if the step may have stood still.
  void add(const Recording& recording, const std::string& step, std::span<const RankPosition> standing,
           StackTable& stacks);

  /// After the stacks and the queues have been judged. A proof makes a hang certain, and has its culprits.
  void judge(const std::vector<RankPosition>& ranks, const StackTable& stacks, Duration certain_after,
             Diagnosis& diagnosis);

 private:
  MismatchFinder mismatches_;
  std::map<World, LoggedRanks> worlds_;
};

}  // namespace jobwake
