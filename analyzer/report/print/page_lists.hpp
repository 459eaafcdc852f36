// A page's tables of steps and of the slowest ranks, in the shape that share/page/data.js declares.
#pragma once

#include <vector>

#include "analyzer/format/json.hpp"
#include "analyzer/report/print/rank_groups.hpp"

namespace jobwake {

/// The first few hundred. Each has the groups that hold its ranks and no others.
Json steps_data(const Profile& profile, const std::vector<RankGroup>& groups);

/// Of the step with the most time, by the time outside of communication. Empty if it has few ranks.
Json slowest_ranks_data(const Profile& profile, const std::vector<RankGroup>& groups);

std::string command_line_of(const StepOutline& step);

}  // namespace jobwake
