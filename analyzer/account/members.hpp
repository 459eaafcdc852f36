// Sorts a recording's processes into ranks, and the scripts and launchers around them.
#pragma once

#include <set>

#include "analyzer/account/profile.hpp"

namespace jobwake {

struct RankMembers {
  std::vector<const Process*> processes;
  std::vector<const Thread*> threads;
};

/// Those that are no rank are under `no_rank`: all, if the tasks are no ranks and no launcher has named any.
std::map<uint32_t, RankMembers> members_by_rank(const Recording& recording, bool tasks_are_ranks);

/// The processes that only start others and wait for them: srun, mpirun and whatever else has started a rank.
std::set<uint32_t> launching_processes(const Recording& recording);

/// Null if it has none.
const ThreadWeights* weights_of(const Recording& recording, const Thread& thread);

struct ProcessUse {
  uint64_t cpu_us = 0;
  Moved moved;
};
/// In the order of `members.processes`.
std::vector<std::pair<const Process*, ProcessUse>> use_by_process(const RankMembers& members,
                                                                  const Recording& recording);

/// Adds all but the times by activity. Gives the bytes that it has added.
Moved describe_rank(const RankMembers& members, const Recording& recording, RankProfile& rank);

}  // namespace jobwake
