// How many seccomp filters a process has, for those outside the ranks.
#pragma once

#include <algorithm>

#include "lib/sys/text.hpp"

namespace jobwake::board {

/// From the text of its /proc/PID/status. Before Linux 5.9, that only says whether there is any.
inline uint64_t seccomp_filter_count(std::string_view status) {
  const uint64_t at_least = field_number(status, "Seccomp:") == 0 ? 0 : 1;
  return std::max(at_least, field_number(status, "Seccomp_filters:"));
}

}  // namespace jobwake::board
