#include "spank_plugin/rank/threads.hpp"

#include <pthread.h>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/signal_stacks.hpp"

namespace jobwake::rank {
namespace {

/// Place 0 is the first thread's, and these have the places from 1 on.
constexpr uint32_t later_threads = max_threads - 1;
JOBWAKE_LARGE constinit board::Places<later_threads> later_places{};
JOBWAKE_LARGE constinit ThreadStart later_starts[later_threads]{};

constinit Next<int(pthread_key_t*, void (*)(void*)), Among::c_library> key_create("pthread_key_create");
constinit Next<int(pthread_key_t, const void*), Among::c_library> set_specific("pthread_setspecific");
std::atomic<pthread_key_t> exit_key_plus_one;

uint32_t place_of(const ThreadStart& start) { return static_cast<uint32_t>(&start - later_starts) + 1; }

/// A thread's own stack may be too small for the kernel's signal frame, so a timer needs another.
void watch(uint32_t place) {
  if (provide_signal_stack(place)) start_timer(place);
}

void release_place(const ThreadStart& start) { later_places.fills[place_of(start) - 1] = board::Fill::free; }

/// Runs on a return, on pthread_exit and on cancellation alike.
void on_thread_exit(void* data) {
  const CallsAllowed allowed;
  if (!allowed) return;
  const auto& start = *static_cast<ThreadStart*>(data);
  delete_timer(place_of(start));
  if (board::Annex* annex = reporting()) post_event(*annex, board::Event::Kind::thread_ended);
  if (leave_signal_stack(place_of(start))) release_place(start);
}

[[gnu::noinline]] void enter_thread(const ThreadStart& start) {
  const CallsAllowed allowed;
  if (!allowed) return;
  if (board::Annex* annex = sampling()) post_event(*annex, board::Event::Kind::thread_started);
  set_specific.get()(exit_key_plus_one - 1, &start);
  watch(place_of(start));
}

/// Ends in a tail call, so that it is in no call path.
void* run_watched(void* data) {
  const auto& start = *static_cast<ThreadStart*>(data);
  enter_thread(start);
  return start.routine(start.argument);
}

/// Before glibc 2.34, these functions exist only once the program has loaded libpthread.
bool provide_exit_key() {
  if (exit_key_plus_one != 0) return true;
  pthread_key_t key = 0;
  if (!key_create.get() || !set_specific.get() || key_create.get()(&key, on_thread_exit) != 0) return false;
  pthread_key_t none = 0;
  exit_key_plus_one.compare_exchange_strong(none, key + 1);
  return true;
}

}  // namespace

void watch_calling_thread() { watch(0); }

ThreadStart watched_start(ThreadStart start) {
  const uint32_t index = provide_exit_key() ? later_places.take(later_threads) : later_threads;
  if (index == later_threads) return start;
  later_starts[index] = start;
  return {run_watched, &later_starts[index]};
}

bool has_started_threads() { return exit_key_plus_one != 0; }

void abandon(ThreadStart start) {
  if (start.routine == run_watched) release_place(*static_cast<ThreadStart*>(start.argument));
}

}  // namespace jobwake::rank
