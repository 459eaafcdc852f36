// Works out from the logs of MPI calls who waits for whom: in cycles, for a rank that has finalized, or for a
// message that was sent with another tag.
#pragma once

#include <set>

#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/diagnose/logged_ranks.hpp"

namespace jobwake {

struct LoggedWaits {
  std::vector<RankQueue>
      queues;  ///< The messages that blocking calls wait for, and those that nearly match them.
  std::vector<WaitCycle> cycles;
  std::vector<NearMiss> near_misses;
  std::vector<RankMessage> abandoned;
  std::vector<Mismatch> missing_calls;  ///< Those that a cycle keeps some ranks from making.
};

/// `waiting` has the ranks that have stood in MPI for long.
LoggedWaits find_logged_waits(const LoggedRanks& logs, const std::set<uint32_t>& waiting, const Names& names);

}  // namespace jobwake
