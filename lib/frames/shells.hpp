// Which programs are shells.
#pragma once

#include <algorithm>
#include <string_view>

#include "lib/sys/text.hpp"

namespace jobwake {

inline bool is_shell_program(std::string_view path) {
  constexpr std::string_view shells[] = {"sh",   "bash", "dash",    "zsh",  "ksh", "ksh93",
                                         "mksh", "csh",  "bsd-csh", "tcsh", "fish"};
  return std::ranges::find(shells, base_name(path)) != std::end(shells);
}

}  // namespace jobwake
