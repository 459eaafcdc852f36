// The process's link to its step's board.
#pragma once

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/rank/address_room.hpp"

namespace jobwake::rank {

/// Attaches the board, and waits until the collector is ready or the time for that is up. Null if there is no
/// such board here, as in a container with its own IPC namespace.
board::Board* connect();
/// Null if the process has too little room for it.
board::Annex* attach_annex(const board::Board& shared);

/// Where those two lie; empty unless attached.
AddressRange board_range();
AddressRange annex_range();

/// Lets the collector read this process where Yama would deny it. A fork does not inherit that.
void admit_collector(const board::Board& shared);

/// Whether this process's ids mean the same to the collector.
bool shares_pids(const board::Board& shared);

void pause_briefly();

}  // namespace jobwake::rank
