// Sums up the runs in a job's folder. It opens nothing but their recordings, and believes none that is out of
// place.
#pragma once

#include "analyzer/jobs/store_index.hpp"
#include "analyzer/nightly/summary.hpp"
#include "config/settings.hpp"

namespace jobwake {

FolderSummary summarize_folder(const JobFolder& folder, const Settings& settings);

}  // namespace jobwake
