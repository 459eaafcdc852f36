// Reads from one node's recording where its ranks were at a moment.
#pragma once

#include <span>

#include "analyzer/account/ending/rank_ends.hpp"
#include "analyzer/diagnose/stacks.hpp"

namespace jobwake {

struct PositionQuery {
  /// On the node's scale. By default the latest that was recorded.
  std::optional<uint64_t> moment_us;
  uint64_t doubt_us = 0;  ///< By how much the moment may be late, since another node's clock gave it.
  std::vector<const RankEnd*> rank_ends;  ///< Those on this node.
  bool by_launcher = false;               ///< The ranks are mpirun's, and not Slurm's tasks.
};

std::vector<RankPosition> read_positions(const Recording& recording, const PositionQuery& query,
                                         StackTable& stacks);

}  // namespace jobwake
