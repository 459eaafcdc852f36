#include "analyzer/jobs/store_choice.hpp"

#include <fmt/format.h>
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

fs::path StoreChoice::settings_file() const {
  const std::string named = config.empty() ? environment_value("JOBWAKE_CONFIG") : config;
  return named.empty() ? installed_settings_file() : fs::path(named);
}

Settings StoreChoice::settings() const { return load_settings(settings_file()); }

fs::path StoreChoice::store_override() const {
  const std::string named = store.empty() ? environment_value("JOBWAKE_STORE") : store;
  return named.empty() ? fs::path() : fs::absolute(named);
}

fs::path StoreChoice::store_path() const {
  fs::path named = store_override();
  // A file that was asked for by name is checked even if none of its settings is needed.
  if (!named.empty() && config.empty()) return named;
  const Settings loaded = settings();
  return named.empty() ? store_of_caller(loaded) : named;
}

Settings settings_or_defaults(const StoreChoice& choice) {
  try {
    return choice.settings();
  } catch (const std::runtime_error& error) {
    if (!choice.config.empty()) throw;
    say(fmt::format("{}; the findings have their default thresholds", error.what()));
    return {};
  }
}

}  // namespace jobwake
