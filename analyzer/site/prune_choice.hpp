// Chooses what `prune` removes. It touches no file.
#pragma once

#include "analyzer/site/holdings.hpp"
#include "analyzer/site/prune.hpp"

namespace jobwake {

/// Marks jobs and code as removed. Gives a note on each limit that cannot be met.
std::vector<std::string> choose_removals(std::vector<Holdings>& all, const PruneRequest& request);

}  // namespace jobwake
