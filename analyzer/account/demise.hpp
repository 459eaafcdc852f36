// What a job's ending means for its profile.
#pragma once

#include <cstdint>

namespace jobwake {

struct Demise {
  bool has_died = false;  ///< Of a failure of its own, and not by its time limit or a cancellation.
  uint64_t hung_us = 0;   ///< For so long it stood still at the end.
};

}  // namespace jobwake
