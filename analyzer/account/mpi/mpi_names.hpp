// The functions and operations that a recording knows by number.
#pragma once

#include <functional>
#include <string>

#include "lib/frames/mpi_table.hpp"

namespace jobwake {

/// A later release may have recorded one that this does not know.
inline const MpiFunction& mpi_function(uint32_t number) {
  static constexpr MpiFunction unknown{"[unknown call]", MpiRole::uncounted, ""};
  return number < mpi_function_count ? mpi_functions[number] : unknown;
}

inline std::string mpi_name(uint32_t function) { return std::string("MPI_") + mpi_function(function).name; }

inline std::string operation_name(uint32_t operation) {
  return operation < own_mpi_operation ? std::string("MPI_") + mpi_operations[operation]
                                       : "an operation of its own";
}

/// Gives the location of the program's own line in a path of the recording at hand, or `no_location`.
using PlaceOfPath = std::function<uint32_t(uint32_t path)>;

}  // namespace jobwake
