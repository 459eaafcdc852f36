// What a call of MPI does, by the name of its function.
#pragma once

#include <cstdint>
#include <string_view>

namespace jobwake {

enum class MpiCall : uint8_t {
  other,
  local,         ///< It needs no other rank, as MPI_Comm_rank.
  start_or_end,  ///< MPI_Init and MPI_Finalize.
  setup,         ///< It makes, frees or synchronises what a group shares, as MPI_Comm_split.
  file,
  barrier,
  collective,  ///< It moves data among a group, as MPI_Allreduce.
  send,
  receive,
  send_and_receive,
  wait,  ///< For one request of any kind.
  wait_for_all
};

/// Takes the names of the bindings for Fortran and C++ too, and those of a library's inner functions, which
/// are all that an incomplete path may show. The function must be known to be MPI's.
MpiCall mpi_call_named(std::string_view name);

/// A rank in such a call waits for those of its group that are not in it.
bool is_collective(MpiCall call);

/// The standard's spelling, as in MPI_Allreduce. A program's own mpi_setup or MPI_SETUP is not MPI.
bool is_mpi_function(std::string_view symbol);
/// Where one of MPI's functions jumps into an inner one and so leaves no frame, its name; otherwise `symbol`.
std::string_view public_name_of(std::string_view symbol);
/// One that returns at once, so that a program waits by calling it in a loop.
bool is_mpi_poll(std::string_view symbol);

}  // namespace jobwake
