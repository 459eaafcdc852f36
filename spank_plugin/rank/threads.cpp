#include "spank_plugin/rank/threads.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"

namespace jobwake::rank {
namespace {

/// The program's own handlers may come to run on it too. Pages that are never touched cost nothing.
constexpr size_t signal_stack_bytes = size_t{256} << 10;
constexpr size_t guard_bytes = 4096;

struct WatchedThread {
  ThreadStart start;
  void* signal_stack;  ///< Stays for the next thread in this place.
};

constinit board::Places<max_threads> thread_places{};
constinit WatchedThread threads[max_threads]{};

constinit Next<int(pthread_key_t*, void (*)(void*))> key_create("pthread_key_create");
constinit Next<int(pthread_key_t, const void*)> set_specific("pthread_setspecific");
std::atomic<pthread_key_t> exit_key_plus_one;

uint32_t place_of(const WatchedThread& thread) { return static_cast<uint32_t>(&thread - threads); }

/// A thread's own stack may be too small for the kernel's signal frame. False if it has no other.
bool provide_signal_stack(WatchedThread& thread) {
  stack_t current;
  if (failed(kernel(SYS_sigaltstack, 0, &current))) return false;
  if (!(current.ss_flags & SS_DISABLE)) return true;
  if (!thread.signal_stack) {
    const long address = kernel(SYS_mmap, 0, guard_bytes + signal_stack_bytes, PROT_READ | PROT_WRITE,
                                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (failed(address)) return false;
    kernel(SYS_mprotect, address, guard_bytes, PROT_NONE);
    thread.signal_stack = reinterpret_cast<void*>(address + guard_bytes);
  }
  const stack_t ours{thread.signal_stack, 0, signal_stack_bytes};
  return !failed(kernel(SYS_sigaltstack, &ours, 0));
}

void watch(WatchedThread& thread) {
  if (provide_signal_stack(thread)) start_timer(place_of(thread));
}

void release_place(WatchedThread& thread) { thread_places.fills[place_of(thread)] = board::Fill::free; }

/// Runs on a return, on pthread_exit and on cancellation alike.
void on_thread_exit(void* data) {
  auto& thread = *static_cast<WatchedThread*>(data);
  delete_timer(place_of(thread));
  if (board::Board* shared = sampling()) post_event(*shared, board::Event::Kind::thread_ended);
  stack_t current;
  const stack_t none{nullptr, SS_DISABLE, 0};
  const bool on_ours = !failed(kernel(SYS_sigaltstack, 0, &current)) && current.ss_sp == thread.signal_stack;
  if (!on_ours || !failed(kernel(SYS_sigaltstack, &none, 0))) release_place(thread);
}

[[gnu::noinline]] void enter_thread(WatchedThread& thread) {
  if (board::Board* shared = sampling()) post_event(*shared, board::Event::Kind::thread_started);
  set_specific.get()(exit_key_plus_one - 1, &thread);
  watch(thread);
}

/// Ends in a tail call, so that it is in no call path.
void* run_watched(void* data) {
  auto& thread = *static_cast<WatchedThread*>(data);
  enter_thread(thread);
  return thread.start.routine(thread.start.argument);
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

void watch_calling_thread() {
  const uint32_t place = thread_places.take(max_threads);
  if (place < max_threads) watch(threads[place]);
}

ThreadStart watched_start(ThreadStart start) {
  const uint32_t place = provide_exit_key() ? thread_places.take(max_threads) : max_threads;
  if (place == max_threads) return start;
  threads[place].start = start;
  return {run_watched, &threads[place]};
}

void abandon(ThreadStart start) {
  if (start.routine == run_watched) release_place(*static_cast<WatchedThread*>(start.argument));
}

}  // namespace jobwake::rank
