// The installed HTML, CSS and JavaScript that pages are made of.
#pragma once

#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"

namespace jobwake {

inline std::string page_asset(const std::string& name) {
  const fs::path path = Installation::of_this_code().page_assets() / name;
  return read_all(open_regular(path).fd, 1 << 20, path);
}

}  // namespace jobwake
