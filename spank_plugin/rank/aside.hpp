// Where the library does not fit, it stands aside and leaves word of that on the board.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Once the process has its board, and again in each fork. `pid` is 0 if the collector knows it by another.
void set_own_board(board::Board& shared, int32_t pid);
/// As last given to `set_own_board`.
int32_t known_pid();

/// Leaves word for the collector, once for each reason. It makes no system call.
void post_aside(board::Aside::Reason reason);

/// From now on the library makes no system call of its own accord. Waits until other threads have ended
/// theirs.
void stand_aside();
/// True after `stand_aside`, or once the collector has seen a seccomp filter that came unannounced. It makes
/// no system call.
bool stands_aside();

/// Around system calls in a thread to which another may give a seccomp filter at any moment.
class CallsAllowed {
 public:
  CallsAllowed();
  CallsAllowed(const CallsAllowed&) = delete;
  ~CallsAllowed();

  explicit operator bool() const { return !stands_aside(); }
};

}  // namespace jobwake::rank
