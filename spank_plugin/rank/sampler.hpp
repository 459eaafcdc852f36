// The signal source inside a rank: a CPU timer for each thread, and its handler.
#pragma once

#include <csignal>

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// Unlike a real-time signal it is ignored by default, so it cannot kill a program that resets its
/// handlers behind libc's back, nor one that inherits a pending signal through exec.
constexpr int sample_signal = SIGURG;

using ThreadRoutine = void* (*)(void*);

/// Installs the handler and samples the calling thread, unless the program handles the signal itself.
void start_sampling(board::Board& shared);
/// The board, while this process is sampled; else null.
board::Board* sampling();
/// Deletes all timers and gives the signal back to the program.
void stop_sampling();
/// In the child, which has inherited no timers.
void resume_sampling_after_fork();

/// A new thread's start, so changed that the thread is sampled.
struct ThreadStart {
  ThreadRoutine routine;
  void* argument;
};
ThreadStart sampled_start(ThreadStart start);
/// For a thread that could not be created after all.
void abandon(ThreadStart start);

}  // namespace jobwake::rank
