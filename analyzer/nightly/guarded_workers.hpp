// Does many pieces of work in a few child processes, so that a piece that crashes, swells or never ends costs
// only itself.
#pragma once

#include <functional>
#include <string>

#include "lib/sys/clock.hpp"

namespace jobwake {

struct GuardedWork {
  size_t count = 0;
  std::function<void(size_t piece)> perform;  ///< In a child. What it throws ends all the work.
  std::function<void(size_t piece, int signal)> on_death;
  std::function<void(size_t done)> on_progress;
  uint64_t memory_bytes = 0;             ///< For each child.
  std::chrono::seconds longest_piece{};  ///< In CPU time, so that a slow file server costs no piece.
};

/// The caller must have one thread.
void run_guarded(const GuardedWork& work, size_t workers);

}  // namespace jobwake
