// Finds the settings and the store: by option, then by variable, then by the site's file.
#pragma once

#include <filesystem>
#include <string>

#include "config/settings.hpp"

namespace jobwake {

struct StoreChoice {
  std::string config;
  std::string store;

  /// Empty if there is none.
  std::filesystem::path settings_file() const;
  Settings settings() const;
  /// --store or JOBWAKE_STORE, made absolute; empty if neither is given.
  std::filesystem::path store_override() const;
  std::filesystem::path store_path() const;
};

/// A recording that was found without the settings can be read without them.
Settings settings_or_defaults(const StoreChoice& choice);

}  // namespace jobwake
