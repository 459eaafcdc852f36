// Gives each thread an alternate stack, without which no handler could run at a stack overflow, and a place
// for its timer.
#pragma once

#include <cstdint>

namespace jobwake::rank {

using ThreadRoutine = void* (*)(void*);

constexpr uint32_t max_threads = 4096;

/// For the first thread of a process.
void watch_calling_thread();

struct ThreadStart {
  ThreadRoutine routine;
  void* argument;
};
/// A new thread's start, so changed that the thread is watched.
ThreadStart watched_start(ThreadStart start);
/// For a thread that could not be created after all.
void abandon(ThreadStart start);

bool has_started_threads();

}  // namespace jobwake::rank
