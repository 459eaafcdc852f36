// What the user and the site have asked of the plugin.
#pragma once

#include <string>

namespace jobwake {

struct Request {
  std::string options;        ///< The argument of --profile-calls, unchecked.
  std::string settings_file;  ///< Empty if the site has none.
};

}  // namespace jobwake
