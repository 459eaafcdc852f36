// The MPI library of the process: which family it is of, what its handles mean, and the few questions that
// are put to it. All of those are local, and are asked only with handles that it will take.
#pragma once

#include <atomic>
#include "lib/frames/mpi_table.hpp"
#include "spank_plugin/rank/symbol_table.hpp"

namespace jobwake::rank {

/// An int in MPICH's family, and a pointer in Open MPI.
using Handle = uint64_t;

class MpiLibrary {
 public:
  /// `symbols` are those of a module that has PMPI_Init.
  void identify(const SymbolTable& symbols);
  bool is_known() const { return family_ != Family::unknown; }
  /// Between MPI_Init and MPI_Finalize. The rest may be asked only then.
  bool is_open() const;
  void learn_constants();

  Handle world() const;
  bool allows_concurrent_calls() const;
  Handle handle(uint64_t argument) const { return is_mpich() ? static_cast<uint32_t>(argument) : argument; }
  Handle handle_at(uint64_t address, uint64_t index = 0) const {
    return is_mpich() ? reinterpret_cast<const uint32_t*>(address)[index]
                      : reinterpret_cast<const uint64_t*>(address)[index];
  }
  bool is_null_communicator(Handle handle) const { return handle == null_communicator_; }
  bool is_null_request(Handle handle) const { return handle == null_request_; }
  bool is_any_source(int32_t rank) const { return rank == (is_mpich() ? -2 : -1); }

  /// Its place in `mpi_operations`.
  uint16_t operation(Handle handle) const;
  /// 0 for what is no type.
  uint64_t size_of_type(Handle type);
  uint32_t rank_in(Handle communicator) const { return ask(comm_rank_, communicator); }
  uint32_t size_of(Handle communicator) const { return ask(comm_size_, communicator); }
  /// Of the first member of `part`.
  uint32_t leaders_rank_in(Handle whole, Handle part) const;

 private:
  enum class Family : uint8_t { unknown, open_mpi, mpich };
  using Question = int(Handle, int*);
  using FromFortran = Handle(int);

  /// One of Open MPI's predefined types. Only their handles are never used again for another.
  struct KnownType {
    Handle handle = 0;
    std::atomic<uint32_t> bytes = 0;
  };

  KnownType& place_of(Handle type) { return known_types_[type / 512 % known_type_count]; }
  bool is_mpich() const { return family_ == Family::mpich; }
  static uint32_t ask(Question* question, Handle handle);

  Family family_ = Family::unknown;
  Handle null_communicator_ = 0;
  Handle null_request_ = 0;
  Handle null_type_ = 0;
  Handle operations_[own_mpi_operation] = {};
  static constexpr size_t known_type_count = 128;
  KnownType known_types_[known_type_count];

  int (*initialized_)(int*) = nullptr;
  int (*finalized_)(int*) = nullptr;
  int (*query_thread_)(int*) = nullptr;
  Question* comm_rank_ = nullptr;
  Question* comm_size_ = nullptr;
  int (*type_size_)(Handle, int64_t*) = nullptr;
  int (*comm_group_)(Handle, Handle*) = nullptr;
  int (*translate_ranks_)(Handle, int, const int*, Handle, int*) = nullptr;
  int (*group_free_)(Handle*) = nullptr;
  FromFortran* comm_from_fortran_ = nullptr;
  FromFortran* type_from_fortran_ = nullptr;
  FromFortran* op_from_fortran_ = nullptr;
  FromFortran* request_from_fortran_ = nullptr;
};

extern MpiLibrary mpi_library;

}  // namespace jobwake::rank
