#include "config/store_location.hpp"

#include <unistd.h>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

std::filesystem::path personal_store(const std::string& xdg_state_home, const std::string& home) {
  if (xdg_state_home.starts_with('/')) return std::filesystem::path(xdg_state_home) / "jobwake";
  const std::filesystem::path base = home.starts_with('/') ? home : home_directory(::geteuid());
  if (base.empty()) fail("there is no store: set HOME, or [store] path in the settings");
  return base / ".local/state/jobwake";
}

std::filesystem::path store_of_caller(const Settings& settings) {
  if (!settings.store_path.empty()) return settings.store_path;
  return personal_store(environment_value("XDG_STATE_HOME"), environment_value("HOME"));
}

}  // namespace jobwake
