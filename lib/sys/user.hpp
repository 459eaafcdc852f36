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

/// The number as text if the group has no name here.
std::string group_name(gid_t group);

/// By name or number. Throws if there is no such group.
gid_t group_named(const std::string& name);

}  // namespace jobwake
