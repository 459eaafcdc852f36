// Look-ups in the user database.
#pragma once

#include <sys/types.h>

#include <string>

namespace jobwake {

/// The number as text if the user has no name here.
std::string user_name(uid_t user);

/// Empty if the user is unknown here.
std::string home_directory(uid_t user);

/// Throws if the user is unknown here.
gid_t primary_group(uid_t user);

}  // namespace jobwake
