// The life of the process's log of MPI calls.
#pragma once

#include "spank_plugin/board/mpi_log.hpp"
#include "spank_plugin/rank/address_room.hpp"

namespace jobwake::rank {

/// Null before MPI_Init, after MPI_Finalize, in a fork, and where the library has stood aside.
extern std::atomic<board::MpiLog*> mpi_log;
/// MPI_THREAD_MULTIPLE is in force.
extern bool mpi_has_threads;

/// Does nothing until MPI is open, and then only once.
void open_mpi_log();
/// Waits a moment if the collector does not have it yet, since it would go with the process.
void close_mpi_log();
/// Once a call may have passed by, nothing in the log can be compared with another rank's.
void spoil_mpi_log();

AddressRange mpi_log_range();

/// Gives the sum.
inline uint64_t add_to(board::Counter& counter, uint64_t amount) {
  if (mpi_has_threads) return counter.fetch_add(amount, std::memory_order_relaxed) + amount;
  const uint64_t sum = counter.load(std::memory_order_relaxed) + amount;
  counter.store(sum, std::memory_order_relaxed);
  return sum;
}

}  // namespace jobwake::rank
