// Stands in front of the program's actions for the signals of a crash and for SIGTERM, without showing.
// A fault that the program handles costs a copy of the registers, since many programs recover on purpose.
#pragma once

#include <csignal>

#include "spank_plugin/board/board.hpp"
#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {

void watch_signals();
/// Puts the program's own actions back in the kernel.
void give_signals_back();

/// Around a call by which the program sets or asks for an action.
class ActionChange {
 public:
  explicit ActionChange(int number);
  /// Gets in front of the new action.
  ~ActionChange();

  /// Puts the program's earlier action in the place of ours.
  void disguise(struct sigaction& earlier) const;
  sighandler_t disguised(sighandler_t earlier) const;

 private:
  int index_;
  arch::KernelAction before_;
};

}  // namespace jobwake::rank
