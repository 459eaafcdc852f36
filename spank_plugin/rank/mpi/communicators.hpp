// Knows communicators by their handles, and notes the calls on each. A new one is named by its parent, the
// number of the call that made it, and its colour, on all of which its members agree without a word.
#pragma once

#include "spank_plugin/board/mpi_log.hpp"
#include "spank_plugin/rank/mpi/library.hpp"

namespace jobwake::rank {

void add_world(board::MpiLog& log);
/// `number` is that of the call on the parent.
void add_communicator(board::MpiLog& log, Handle handle, const board::Communicator& parent, uint64_t number,
                      uint64_t colour, uint16_t site, bool is_copy);
void free_communicator(board::MpiLog& log, Handle handle);
/// Null for one that was made by a call that is not recorded, as is each intercommunicator.
board::Communicator* communicator_of(board::MpiLog& log, Handle handle);

/// Gives the call its number.
void note_collective(board::Communicator& communicator, board::Collective& call, board::MpiSite& site);
/// Gives where it is kept, or null if there are too many peers.
board::Message* note_message(board::Communicator& communicator, bool is_send, const board::Message& message);

}  // namespace jobwake::rank
