// Passes a call on to MPI, and notes it in the log. Nothing here communicates, locks or allocates.
#pragma once

#include "lib/arch/freestanding.hpp"

namespace jobwake::rank {

struct Hook {
  void* target = nullptr;
  uint16_t function = 0;  ///< Its place in `mpi_functions`.
  bool has_large_counts = false;

  bool operator==(const Hook&) const = default;
};

int call_mpi(const Hook& hook, const arch::WordCall& call);

}  // namespace jobwake::rank
