#include "analyzer/account/ending/singletons.hpp"

#include <algorithm>
#include <map>

namespace jobwake {

size_t count_repeating(std::span<const Singleton> singletons) {
  std::map<uint64_t, size_t> counts;
  size_t most = 0;
  for (const Singleton& each : singletons) most = std::max(most, ++counts[each.command_hash]);
  return most > 1 ? most : 0;
}

}  // namespace jobwake
