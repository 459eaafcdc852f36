// Reads the tracebacks that Python prints.
#pragma once

#include <optional>

#include "lib/causes/cause.hpp"

namespace jobwake {

struct PrintedException {
  Cause cause;
  std::string text;           ///< All lines of its message.
  bool ended_worker = false;  ///< The heading says that it has ended a thread or a child process.
  bool from_top = false;      ///< It has passed through the outermost frame of the program.
  size_t later_lines = 0;
};

/// The last one in the text, with those that it is chained to.
std::optional<PrintedException> last_exception_in(std::string_view text);

}  // namespace jobwake
