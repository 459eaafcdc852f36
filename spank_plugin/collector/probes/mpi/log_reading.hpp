// Copies what a process's log has of its communicators and of its present call. The process may be writing
// there, or may have scribbled on it.
#pragma once

#include "lib/recording/mpi_records.hpp"
#include "spank_plugin/board/mpi_log.hpp"

namespace jobwake {

/// Empty if the process changes it too often to be read whole. It has no flows.
std::optional<MpiCommunicator> read_communicator(const board::Communicator& shared);

// These are sound only while the process stands still.
void read_flows(const board::MpiLog& log, const board::Communicator& shared, MpiCommunicator& record);
std::optional<BlockingCall> read_blocking_call(const board::MpiLog& log);

}  // namespace jobwake
