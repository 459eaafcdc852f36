// Time by call path, of which only the longest are kept.
#pragma once

#include <algorithm>
#include <map>

#include "lib/recording/path_records.hpp"

namespace jobwake {

class HeavyPaths {
 public:
  void add(uint32_t path, uint64_t time_us) {
    if (times_us_.size() >= most_kept && !times_us_.contains(path))
      times_us_.erase(std::ranges::min_element(times_us_, {}, [](const auto& each) { return each.second; }));
    times_us_[path] += time_us;
  }

  PathAmounts amounts() const {
    PathAmounts all;
    for (const auto& [path, time_us] : times_us_) all.add(path, time_us);
    return all;
  }

 private:
  static constexpr size_t most_kept = 32;

  std::map<uint32_t, uint64_t> times_us_;
};

}  // namespace jobwake
