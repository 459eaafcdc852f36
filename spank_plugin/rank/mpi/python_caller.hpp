// The Python line that has called MPI through mpi4py. A thread's own frames stand still while it is in a
// call, so they can be read without the interpreter's lock.
#pragma once

#include <link.h>

#include "spank_plugin/board/mpi_log.hpp"

namespace jobwake::rank {

void note_mpi4py(const dl_phdr_info& module);

struct PythonCaller {
  uint64_t code = 0;  ///< 0 if there is none.
  uint64_t offset = 0;
  uint64_t key = 0;
};

/// `return_address` is that of a call of MPI.
PythonCaller python_caller(uint64_t return_address);
void describe(const PythonCaller& caller, board::PythonPlace& place);

}  // namespace jobwake::rank
