// What the user and the site have asked of the plugin.
#pragma once

#include <optional>
#include <string>

namespace jobwake {

/// A batch script that asked to be profiled has its job's id in this. Its verdict then speaks for the steps
/// that end well.
constexpr const char* verdict_variable = "JOBWAKE_VERDICT_OF";

struct Request {
  std::optional<std::string> options;  ///< The argument of --profile-calls, unchecked, if it was given.
  std::string settings_file;           ///< Empty if the site has none.
};

}  // namespace jobwake
