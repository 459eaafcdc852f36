// The rows of a page: single ranks, or runs of neighbours if there are too many.
#pragma once

#include <span>

#include "analyzer/account/profile.hpp"

namespace jobwake {

using RankGroup = std::span<const RankProfile>;

std::vector<RankGroup> group_ranks(const Profile& profile);

/// As in "3", "0-78" and "2: 0-3", which has the step.
std::string group_label(const Profile& profile, RankGroup group);

/// The group's rank time, added up in `count` bins by the bin of each spot. A bin beyond those takes nothing.
std::vector<uint64_t> binned_times(RankGroup group, const std::vector<uint32_t>& bin_of_spot, size_t count);

}  // namespace jobwake
