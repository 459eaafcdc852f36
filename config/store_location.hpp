// Where a user's recordings go when the site names no store.
#pragma once

#include <filesystem>
#include <string>

#include "config/settings.hpp"

namespace jobwake {

/// The calling user's XDG state directory for jobwake. The arguments are the user's XDG_STATE_HOME and HOME,
/// each possibly empty.
std::filesystem::path personal_store(const std::string& xdg_state_home, const std::string& home);

/// The site's store, or else the personal one that this process's environment gives.
std::filesystem::path store_of_caller(const Settings& settings);

}  // namespace jobwake
