// How long a failing process waits for the collector: long while that lives and may only be slow, briefly
// while it is stopped, and not at all once it is dead. Async-signal-safe.
#pragma once

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// A collector that is at work for longer hangs, as on a dead disk. This is less than Slurm's usual KillWait.
constexpr uint64_t longest_wait_ns = 20'000'000'000;

class Patience {
 public:
  explicit Patience(board::Board& shared);

  /// To be asked before each short wait. Once it is false, other processes do not wait either, until the
  /// collector looks at the board again.
  bool lasts();

 private:
  board::Board& shared_;
  uint64_t last_look_ns_;
  uint64_t waited_ns_ = 0;
  uint64_t waited_in_doubt_ns_ = 0;  ///< Since the collector was last seen at work.
};

}  // namespace jobwake::rank
