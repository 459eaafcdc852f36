// A profile for scripts. docs/reference.md lists the keys.
#pragma once

#include <string>

#include "analyzer/profile/profile.hpp"

namespace jobwake {

/// Leaves out the functions, places and calls that have less than `min_share` of the time.
std::string report_json(const Profile& profile, double min_share);

}  // namespace jobwake
