// Chooses what `prune` removes. It touches no file.
#pragma once

#include "analyzer/admin/holdings.hpp"
#include "analyzer/admin/prune.hpp"

namespace jobwake {

/// Marks the code that was used longest ago as removed, needed or not, until no more than `max_bytes` stay.
void choose_code_to_shed(Holdings& holdings, uint64_t max_bytes);

/// Marks jobs and code as removed. Gives a note on each limit that cannot be met.
std::vector<std::string> choose_removals(std::vector<Holdings>& all, const PruneRequest& request);

}  // namespace jobwake
