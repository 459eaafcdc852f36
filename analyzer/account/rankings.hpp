// Orders functions and blocking places by their time.
#pragma once

#include "analyzer/account/rank_sums.hpp"

namespace jobwake {

/// Leaves out what is no code, and functions without time.
std::vector<HotFunction> rank_functions(const Profile& profile, const CallTree& tree, const TreeSums& sums);

Hottest find_hottest(const Profile& profile);

/// `time_us` picks the time to rank by: `CallNode::self_other_us` or `CallNode::self_idle_us`.
std::vector<BlockingPlace> rank_blocking_places(const Profile& profile, uint64_t CallNode::*time_us);

}  // namespace jobwake
