// Uneven intervals, which keep step neither with a program's own timers nor with other nodes.
#pragma once

#include <random>

#include "lib/sys/clock.hpp"

namespace jobwake {

/// Up to a quarter shorter or longer.
inline Duration jittered(Duration time, std::minstd_rand& random) {
  return time * std::uniform_int_distribution(75, 125)(random) / 100;
}

}  // namespace jobwake
