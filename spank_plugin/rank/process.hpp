// The library's part in the life of a process: its start, its forks and its exit.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Connects and starts to watch, the first time that it is called. Another library's constructor may create
/// threads before this one's has run. Null if there is no board, or if a seccomp filter keeps the library
/// out.
board::Board* join_step();
/// Whether that has been called, as it is before `main` at the latest.
bool has_joined();

/// The board, if the library is at work here and the collector can know this process by its ids. Null in the
/// child of a vfork.
board::Board* watching();

/// The same without a system call, and so also in the child of a vfork.
board::Board* watching_family();

/// Whether this is the process that loaded the library, and no fork of it. It makes no system call, and so
/// takes the child of a vfork for its parent.
bool is_first_process();

void leave_step();

}  // namespace jobwake::rank
