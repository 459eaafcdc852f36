// How much is there at one time, of things that each last for a while.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace jobwake {

class Overlaps {
 public:
  void add(uint64_t start_us, uint64_t length_us, uint64_t amount = 1) {
    // A forged amount must not overflow the sums.
    const auto bounded = static_cast<int64_t>(std::min(amount, uint64_t{1} << 44));
    changes_.emplace_back(start_us, bounded);
    changes_.emplace_back(start_us + std::max<uint64_t>(1, length_us), -bounded);
  }

  uint64_t most() {
    std::ranges::sort(changes_);
    int64_t now = 0;
    int64_t highest = 0;
    for (const auto& [time_us, change] : changes_) {
      now += change;
      highest = std::max(highest, now);
    }
    return highest;
  }

  /// For how long there was anything.
  uint64_t covered_us() {
    std::ranges::sort(changes_);
    int64_t now = 0;
    uint64_t sum_us = 0;
    uint64_t last_us = 0;
    for (const auto& [time_us, change] : changes_) {
      if (now > 0) sum_us += time_us - last_us;
      now += change;
      last_us = time_us;
    }
    return sum_us;
  }

 private:
  std::vector<std::pair<uint64_t, int64_t>> changes_;
};

}  // namespace jobwake
