// Times by node of the call tree, by spot or by location.
#pragma once

#include <algorithm>
#include <map>

#include "analyzer/symbols/names.hpp"

namespace jobwake {

using Times = std::map<uint32_t, double>;

/// The key with the most time; `no_location` if there is none.
inline uint32_t heaviest_of(const Times& times) {
  const auto most = std::ranges::max_element(times, {}, [](const auto& each) { return each.second; });
  return most == times.end() ? no_location : most->first;
}

inline double sum_of(const Times& times) {
  double sum_us = 0;
  for (const auto& [key, time_us] : times) sum_us += time_us;
  return sum_us;
}

inline void add_times(Times& sums, const Times& more) {
  for (const auto& [key, time_us] : more) sums[key] += time_us;
}

}  // namespace jobwake
