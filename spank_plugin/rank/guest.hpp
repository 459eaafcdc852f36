// The library in a process that cannot reach the board, or whose ids mean nothing there. See
// board/guest_door.hpp.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// A board that no one else sees, so that only notices get anywhere. Null unless a collector takes guests.
board::Board* become_guest();

bool is_guest();

/// Waits for the collector's answer, and puts that in its place. Async-signal-safe.
void tell_as_guest(board::Notice& notice);

/// A clock for the age of words, which the board has where there is one.
uint32_t current_second(const board::Board& shared);

}  // namespace jobwake::rank
