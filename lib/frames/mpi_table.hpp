// The one table of the MPI calls that jobwake records. The rank library includes this, so it has nothing that
// needs the C++ runtime or a relocation.
#pragma once

#include <cstdint>

namespace jobwake {

enum class MpiRole : uint8_t {
  // Collective calls, which all members of a communicator must make in the same order.
  among_all,   ///< No member can finish before all have begun.
  among_some,  ///< Some can.
  from_root,
  to_root,
  copy,    ///< It makes a communicator with the same members.
  create,  ///< It makes one, or one for each colour.
  divide,  ///< It may make several, which only their members tell apart.

  free,
  name,
  message,
  probe,
  wait_for_all,
  wait_for_any,
  uncounted,  ///< From then on, the messages that are sent and received cannot be counted.
  start,
  finalize,
  abort
};

/// `arguments` has a letter for each argument, up to the last that matters:
///
///   C communicator        R pointer to one        c colour
///   n count, t its type   v counts, one for each member, of the type t
///   N, T and V            the same at the root of a collective call, or of a message that is received
///   r root                o operation
///   d destination, g tag  s source, G tag
///   q the new request     Q requests, k their number
struct MpiFunction {
  char name[27];  ///< Without "MPI_".
  MpiRole role;
  char arguments[12];

  static constexpr int none = -1;
  constexpr int position_of(char letter) const {
    for (int position = 0; arguments[position]; ++position) {
      if (arguments[position] == letter) return position;
    }
    return none;
  }
  constexpr bool has(char letter) const { return position_of(letter) != none; }
  constexpr bool is_collective() const { return role <= MpiRole::divide; }
  constexpr bool has_size() const { return has('t') || has('T'); }
  /// Then all members must give the same.
  constexpr bool has_common_size() const { return is_collective() && has('n') && !has('V'); }
};

/// A recording knows a function by its place here, so new ones go at the end. Each has a twin for large
/// counts, which is the same call to its peers.
constexpr MpiFunction mpi_functions[] = {
    {"Barrier", MpiRole::among_all, "C"},
    {"Ibarrier", MpiRole::among_all, "Cq"},
    {"Bcast", MpiRole::from_root, ".ntrC"},
    {"Ibcast", MpiRole::from_root, ".ntrCq"},
    {"Reduce", MpiRole::to_root, "..ntorC"},
    {"Ireduce", MpiRole::to_root, "..ntorCq"},
    {"Allreduce", MpiRole::among_all, "..ntoC"},
    {"Iallreduce", MpiRole::among_all, "..ntoCq"},
    {"Gather", MpiRole::to_root, ".nt.NTrC"},
    {"Igather", MpiRole::to_root, ".nt.NTrCq"},
    {"Gatherv", MpiRole::to_root, ".nt.V.TrC"},
    {"Igatherv", MpiRole::to_root, ".nt.V.TrCq"},
    {"Scatter", MpiRole::from_root, ".NT.ntrC"},
    {"Iscatter", MpiRole::from_root, ".NT.ntrCq"},
    {"Scatterv", MpiRole::from_root, ".V.T.ntrC"},
    {"Iscatterv", MpiRole::from_root, ".V.T.ntrCq"},
    {"Allgather", MpiRole::among_all, "....ntC"},
    {"Iallgather", MpiRole::among_all, "....ntCq"},
    {"Allgatherv", MpiRole::among_all, "....v.tC"},
    {"Iallgatherv", MpiRole::among_all, "....v.tCq"},
    {"Alltoall", MpiRole::among_all, "....ntC"},
    {"Ialltoall", MpiRole::among_all, "....ntCq"},
    {"Alltoallv", MpiRole::among_all, ".....v.tC"},
    {"Ialltoallv", MpiRole::among_all, ".....v.tCq"},
    {"Alltoallw", MpiRole::among_all, "........C"},
    {"Ialltoallw", MpiRole::among_all, "........Cq"},
    {"Reduce_scatter", MpiRole::among_all, "..vtoC"},
    {"Ireduce_scatter", MpiRole::among_all, "..vtoCq"},
    {"Reduce_scatter_block", MpiRole::among_all, "..ntoC"},
    {"Ireduce_scatter_block", MpiRole::among_all, "..ntoCq"},
    {"Scan", MpiRole::among_some, "..ntoC"},
    {"Iscan", MpiRole::among_some, "..ntoCq"},
    {"Exscan", MpiRole::among_some, "..ntoC"},
    {"Iexscan", MpiRole::among_some, "..ntoCq"},
    {"Neighbor_allgather", MpiRole::among_some, "......C"},
    {"Ineighbor_allgather", MpiRole::among_some, "......Cq"},
    {"Neighbor_allgatherv", MpiRole::among_some, ".......C"},
    {"Ineighbor_allgatherv", MpiRole::among_some, ".......Cq"},
    {"Neighbor_alltoall", MpiRole::among_some, "......C"},
    {"Ineighbor_alltoall", MpiRole::among_some, "......Cq"},
    {"Neighbor_alltoallv", MpiRole::among_some, "........C"},
    {"Ineighbor_alltoallv", MpiRole::among_some, "........Cq"},
    {"Neighbor_alltoallw", MpiRole::among_some, "........C"},
    {"Ineighbor_alltoallw", MpiRole::among_some, "........Cq"},
    {"Comm_dup", MpiRole::copy, "CR"},
    {"Comm_dup_with_info", MpiRole::copy, "C.R"},
    {"Comm_idup", MpiRole::copy, "CRq"},
    {"Comm_idup_with_info", MpiRole::copy, "C.Rq"},
    {"Comm_split", MpiRole::create, "Cc.R"},
    {"Cart_create", MpiRole::create, "C....R"},
    {"Graph_create", MpiRole::create, "C....R"},
    {"Dist_graph_create", MpiRole::create, "C.......R"},
    {"Dist_graph_create_adjacent", MpiRole::create, "C........R"},
    {"Comm_split_type", MpiRole::divide, "C...R"},
    {"Comm_create", MpiRole::divide, "C.R"},
    {"Cart_sub", MpiRole::divide, "C.R"},
    {"Comm_free", MpiRole::free, "R"},
    {"Comm_disconnect", MpiRole::free, "R"},
    {"Comm_set_name", MpiRole::name, "C."},
    {"Send", MpiRole::message, ".ntdgC"},
    {"Isend", MpiRole::message, ".ntdgCq"},
    {"Ssend", MpiRole::message, ".ntdgC"},
    {"Issend", MpiRole::message, ".ntdgCq"},
    {"Bsend", MpiRole::message, ".ntdgC"},
    {"Ibsend", MpiRole::message, ".ntdgCq"},
    {"Rsend", MpiRole::message, ".ntdgC"},
    {"Irsend", MpiRole::message, ".ntdgCq"},
    {"Recv", MpiRole::message, ".NTsGC"},
    {"Irecv", MpiRole::message, ".NTsGCq"},
    {"Sendrecv", MpiRole::message, ".ntdg.NTsGC"},
    {"Sendrecv_replace", MpiRole::message, ".ntdgsGC"},
    {"Mprobe", MpiRole::message, "sGC"},
    {"Probe", MpiRole::probe, "sGC"},
    {"Wait", MpiRole::wait_for_all, "Q"},
    {"Waitall", MpiRole::wait_for_all, "kQ"},
    {"Waitany", MpiRole::wait_for_any, "kQ"},
    {"Waitsome", MpiRole::wait_for_any, "kQ"},
    {"Isendrecv", MpiRole::uncounted, "..........C"},
    {"Isendrecv_replace", MpiRole::uncounted, ".......C"},
    {"Improbe", MpiRole::uncounted, "..C"},
    {"Send_init", MpiRole::uncounted, ".....C"},
    {"Ssend_init", MpiRole::uncounted, ".....C"},
    {"Bsend_init", MpiRole::uncounted, ".....C"},
    {"Rsend_init", MpiRole::uncounted, ".....C"},
    {"Recv_init", MpiRole::uncounted, ".....C"},
    {"Cancel", MpiRole::uncounted, ""},
    {"Init", MpiRole::start, ""},
    {"Init_thread", MpiRole::start, ""},
    {"Finalize", MpiRole::finalize, ""},
    {"Abort", MpiRole::abort, ""},
};
constexpr uint32_t mpi_function_count = sizeof mpi_functions / sizeof *mpi_functions;

/// Without "MPI_". An operation's number is its place here; the last stands for all of the program's own.
constexpr char mpi_operations[][8] = {"",    "MAX", "MIN",  "SUM",  "PROD",   "LAND",   "BAND",
                                      "LOR", "BOR", "LXOR", "BXOR", "MAXLOC", "MINLOC", ""};
constexpr uint32_t own_mpi_operation = sizeof mpi_operations / sizeof *mpi_operations - 1;

/// Spreads the bits, so that sums of different values differ. The recording format depends on it.
constexpr uint64_t scramble(uint64_t value) {
  value = (value + 1) * 0x9e37'79b9'7f4a'7c15;
  return (value ^ value >> 32) * 0xd6e8'feb8'6659'fd93;
}

}  // namespace jobwake
