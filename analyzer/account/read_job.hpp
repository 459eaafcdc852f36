// Reads from the store what the commands' questions are about.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/build_profile.hpp"

namespace jobwake {

/// Of the ranks in this list, as in 0-3,7, or of all. Shows its progress at a terminal. Throws if none of the
/// listed ranks was recorded.
Profile read_profile(const FoundJob& job, const std::optional<std::string>& ranks, ProfileOptions options);

/// It failed, or was told to end.
bool ended_badly(const JobOutline& job, const Run& run);

/// Up to `limit`, the latest first. Says on standard error what it cannot read.
std::vector<JobOutline> latest_jobs(const StoreChoice& choice, size_t limit);

}  // namespace jobwake
