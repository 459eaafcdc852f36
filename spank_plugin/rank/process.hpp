// The library's part in the life of a process: its start, its forks and its exit.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Connects and starts sampling, the first time that it is called. Another library's constructor may create
/// threads before this one's has run. Null if there is no board.
board::Board* join_step();

void leave_step();

}  // namespace jobwake::rank
