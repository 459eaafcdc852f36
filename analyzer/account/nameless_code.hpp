// The time in code that was compiled at run time and has no names, and how to get them.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

uint64_t nameless_us(const Profile& profile);

/// Whether that time is large, and more than the hottest function's.
bool is_mostly_nameless(const Profile& profile);

/// As in "with java's options ...".
std::string_view way_to_names(const Profile& profile);

}  // namespace jobwake
