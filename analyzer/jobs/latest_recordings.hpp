// Finds the files of the jobs that started last, and opens none for that.
#pragma once

#include <vector>

#include "analyzer/jobs/store_index.hpp"

namespace jobwake {

/// The latest `limit` runs are among them, each with all its steps.
std::vector<fs::path> latest_recordings(const fs::path& store, Whose whose, size_t limit);

}  // namespace jobwake
