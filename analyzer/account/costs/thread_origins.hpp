// Traces the threads of a rank that lacks CPUs to what has started them.
#pragma once

#include "analyzer/account/call_tree.hpp"
#include "analyzer/account/members.hpp"

namespace jobwake {

/// Adds the time for which all but the rank's first busy thread wanted a CPU. `spots` are those of the
/// recording's paths.
void add_thread_origins(const RankMembers& members, const RankProfile& rank, const Recording& recording,
                        std::span<const uint32_t> spots, const CallTree& tree,
                        std::map<ThreadOrigin, double>& times_us);

}  // namespace jobwake
