// The ranks' courses on one axis of time.
#pragma once

#include "analyzer/report/print/rank_groups.hpp"

namespace jobwake {

struct TimeAxis {
  uint64_t start_unix_us = 0;
  uint64_t column_us = 1;
  size_t columns = 0;
};

struct HeatCell {
  std::array<double, activity_count> activity_us{};  ///< All zero if no rank ran then.
  uint64_t rss_bytes = 0;                            ///< The highest of any rank.
};

TimeAxis time_axis(const Profile& profile);
std::vector<HeatCell> heat_row(RankGroup group, const TimeAxis& axis);

}  // namespace jobwake
