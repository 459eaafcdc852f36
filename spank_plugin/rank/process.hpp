// The library's part in the life of a process: its start, its forks and its exit.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Connects and starts to watch, the first time that it is called. Another library's constructor may create
/// threads before this one's has run. Null if there is no board.
board::Board* join_step();

/// The board, if the collector can know this process by its ids. Null in the child of a vfork.
board::Board* watching();

/// Whether this is the process that loaded the library, and no fork of it.
bool is_first_process();

void leave_step();

}  // namespace jobwake::rank
