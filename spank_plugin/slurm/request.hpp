// What the user and the site have asked of the plugin.
#pragma once

#include <optional>
#include <string>

namespace jobwake {

struct Request {
  std::optional<std::string> options;  ///< The argument of --profile-calls, unchecked, if it was given.
  std::string settings_file;           ///< Empty if the site has none.
};

}  // namespace jobwake
