// The signal source inside a rank: a CPU timer for each thread, and its handler.
#pragma once

#include <csignal>

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Unlike a real-time signal it is ignored by default, so it cannot kill a program that resets its
/// handlers behind libc's back, nor one that inherits a pending signal through exec.
constexpr int sample_signal = SIGURG;

/// Installs the handler, unless the program handles the signal itself.
void start_sampling(const board::Board& shared, board::Annex& annex);
/// The board's annex, while this process is sampled; else null.
board::Annex* sampling();
/// The same, also while the program has the signal: the collector still needs its threads' last CPU times.
board::Annex* reporting();
/// Deletes all timers and gives the signal back to the program.
void stop_sampling();
/// In the child, which has inherited no timers.
void resume_sampling_after_fork();

/// For the calling thread, which has an alternate stack and this place. Does nothing unless `sampling`.
void start_timer(uint32_t place);
void delete_timer(uint32_t place);

}  // namespace jobwake::rank
