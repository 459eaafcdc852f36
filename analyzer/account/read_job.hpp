// Reads from the store what the commands' questions are about.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analyzer/account/build_profile.hpp"
#include "analyzer/account/ending/evidence.hpp"

namespace jobwake {

/// Of the ranks in this list, as in 0-3,7, or of all. `evidence` is that of `job`. Shows its progress at a
/// terminal. Throws if none of the listed ranks was recorded.
Profile read_profile(const FoundJob& job, std::span<const Evidence> evidence,
                     const std::optional<std::string>& ranks, ProfileOptions options);

/// The same with the runs before a requeue added, whose steps are named as in run1:0.
Profile read_profile_of_all_runs(const FoundJob& job, const Evidence& evidence,
                                 const std::optional<std::string>& ranks, const ProfileOptions& options);

}  // namespace jobwake
