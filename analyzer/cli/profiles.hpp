// Reads the profile that a command's arguments ask for.
#pragma once

#include "analyzer/cli/commands.hpp"
#include "analyzer/profile/build_profile.hpp"

namespace jobwake {

FoundJob job_of(const Arguments& arguments);

/// With its findings, and of the ranks of --ranks.
Profile profile_of(const Arguments& arguments, const FoundJob& job, ProfileOptions options);

/// It failed, or was told to end.
bool ended_badly(const Profile& profile, const FoundJob& job);

}  // namespace jobwake
