// Mends what Open MPI's queue library gets wrong, from the request that each of its answers points to.
#pragma once

#include "lib/recording/runtime_records.hpp"
#include "spank_plugin/inspect/mpi_image.hpp"
#include "spank_plugin/inspect/mqd_interface.hpp"

namespace jobwake {

/// Throws if the types are those of another build of Open MPI.
void check_open_mpi_types(MpiImage& image);

/// Changes nothing for another MPI library.
void mend_open_mpi_operation(MpiImage& image, mqd::Operation& operation, PendingMessage& message);

}  // namespace jobwake
