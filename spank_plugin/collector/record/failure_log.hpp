// Chooses which of a node's failures, and whose words, a recording keeps.
#pragma once

#include <vector>

#include "lib/recording/failure_records.hpp"

namespace jobwake {

/// It replaces an earlier one of its process, or else the least telling of its rank if that has too many.
void keep_failure(std::vector<Failure>& failures, Failure failure);

}  // namespace jobwake
