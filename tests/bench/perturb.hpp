// Makes copies of a real recording differ as those of other ranks and nodes do.
#pragma once

#include <random>

#include "lib/recording/recording.hpp"

namespace jobwake {

inline std::mt19937 random_numbers(1);

inline PathAmounts varied(const PathAmounts& real) {
  PathAmounts amounts;
  for (size_t i = 0; i < real.size(); ++i) {
    if (random_numbers() % 10 != 0)
      amounts.add(real.paths[i], 1 + real.amounts[i] * (80 + random_numbers() % 40) / 100);
  }
  return amounts;
}

inline void move_some_leaves(Recording& node) {
  for (const ThreadWeights& weights : node.weights) {
    for (const uint32_t path : weights.samples.paths) {
      if (random_numbers() % 3 != 0) continue;
      uint32_t& site = node.paths.sites[path];
      const uint32_t offset = node.sites.offsets[site];
      const auto back = static_cast<uint32_t>(random_numbers() % (offset + 1));
      site = node.sites.add(node.sites.modules[site], node.sites.addresses[site] - back, offset - back);
    }
  }
}

}  // namespace jobwake
