// Counts and times MPI's calls by the place that makes them.
#pragma once

#include "spank_plugin/board/mpi_log.hpp"

namespace jobwake::rank {

/// Once the table is nearly full, new places share one site for each function. Null only if threads race for
/// its last room.
board::MpiSite* site_of(board::MpiLog& log, uint16_t function, uint64_t caller, uint64_t bytes);

/// For a call that blocks. `meets` says that it cannot end before some other process has come.
void note_duration(board::MpiLog& log, board::MpiSite& site, uint64_t start, uint64_t end, bool meets);

}  // namespace jobwake::rank
