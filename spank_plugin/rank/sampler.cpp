#include "spank_plugin/rank/sampler.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/reports.hpp"

namespace jobwake::rank {
namespace {

constexpr uint32_t max_threads = 4096;
/// The program's own handlers may come to run on it too. Pages that are never touched cost nothing.
constexpr size_t signal_stack_bytes = size_t{256} << 10;
constexpr size_t guard_bytes = 4096;
/// The kernel looks at CPU timers once a tick, which is never longer than this.
constexpr uint64_t longest_tick_ns = 10'000'000;

struct SampledThread {
  ThreadStart start;
  std::atomic<int> timer_plus_one;
  void* signal_stack;  ///< Stays for the next thread in this place.
};

std::atomic<board::Board*> sampled_board;
constinit board::Places<max_threads> thread_places{};
constinit SampledThread threads[max_threads]{};
KernelAction action_before;

constinit Next<int(pthread_key_t*, void (*)(void*))> key_create("pthread_key_create");
constinit Next<int(pthread_key_t, const void*)> set_specific("pthread_setspecific");
std::atomic<pthread_key_t> exit_key_plus_one;

void delete_timer(SampledThread& thread) {
  if (const int timer_plus_one = thread.timer_plus_one.exchange(0))
    kernel(SYS_timer_delete, timer_plus_one - 1);
}

void on_timer(int /*signal*/, siginfo_t* info, void* context) {
  board::Board* shared = sampled_board;
  const auto offset =
      reinterpret_cast<uintptr_t>(info->si_value.sival_ptr) - reinterpret_cast<uintptr_t>(threads);
  if (!shared || info->si_code != SI_TIMER || offset >= sizeof threads) return;
  if (shared->state != board::State::signal) return delete_timer(threads[offset / sizeof *threads]);
  // More overruns than a tick explains mean that the signal was blocked, and that time was spent elsewhere.
  const uint64_t most_overruns = longest_tick_ns / shared->period_ns;
  const auto overruns = static_cast<uint64_t>(info->si_overrun);
  post_sample(*shared, *static_cast<ucontext_t*>(context),
              static_cast<uint32_t>(1 + (overruns <= most_overruns ? overruns : 0)));
}

/// A thread's own stack may be too small for the kernel's signal frame. False if it has no other.
bool provide_signal_stack(SampledThread& thread) {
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

void start_timer(SampledThread& thread) {
  const board::Board* shared = sampled_board;
  if (!shared || !provide_signal_stack(thread)) return;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = &thread;
  event._sigev_un._tid = own_tid();
  int timer = 0;
  if (failed(kernel(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer))) return;
  thread.timer_plus_one = timer + 1;
  const timespec period{static_cast<time_t>(shared->period_ns / 1'000'000'000),
                        static_cast<long>(shared->period_ns % 1'000'000'000)};
  const itimerspec schedule{period, period};
  kernel(SYS_timer_settime, timer, 0, &schedule, 0);
  // Another thread may have stopped the sampling before it could see this timer.
  if (!sampled_board) delete_timer(thread);
}

void start_timer_of_caller() {
  const uint32_t place = thread_places.take(max_threads);
  if (place < max_threads) start_timer(threads[place]);
}

void release_place(SampledThread& thread) { thread_places.fills[&thread - threads] = board::Fill::free; }

/// Runs on a return, on pthread_exit and on cancellation alike.
void on_thread_exit(void* data) {
  auto& thread = *static_cast<SampledThread*>(data);
  delete_timer(thread);
  if (board::Board* shared = sampled_board) post_event(*shared, board::Event::Kind::thread_ended);
  stack_t current;
  const stack_t none{nullptr, SS_DISABLE, 0};
  const bool on_ours = !failed(kernel(SYS_sigaltstack, 0, &current)) && current.ss_sp == thread.signal_stack;
  if (!on_ours || !failed(kernel(SYS_sigaltstack, &none, 0))) release_place(thread);
}

[[gnu::noinline]] void enter_thread(SampledThread& thread) {
  if (board::Board* shared = sampled_board) post_event(*shared, board::Event::Kind::thread_started);
  set_specific.get()(exit_key_plus_one - 1, &thread);
  start_timer(thread);
}

/// Ends in a tail call, so that it is in no call path.
void* run_sampled(void* data) {
  auto& thread = *static_cast<SampledThread*>(data);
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

void start_sampling(board::Board& shared) {
  kernel(SYS_rt_sigaction, sample_signal, 0, &action_before, sizeof(uint64_t));
  if (action_before.handler != reinterpret_cast<void*>(SIG_DFL) &&
      action_before.handler != reinterpret_cast<void*>(SIG_IGN))
    return;
  // With all signals blocked, no handler of the program's can jump out of ours and strand a slot.
  const KernelAction ours{reinterpret_cast<void*>(on_timer),
                          SA_SIGINFO | SA_RESTART | SA_ONSTACK | has_restorer, return_from_handler,
                          ~uint64_t{0}};
  if (failed(kernel(SYS_rt_sigaction, sample_signal, &ours, 0, sizeof(uint64_t)))) return;
  sampled_board = &shared;
  start_timer_of_caller();
}

board::Board* sampling() { return sampled_board; }

void stop_sampling() {
  if (!sampled_board.exchange(nullptr)) return;
  for (uint32_t place = 0; place < thread_places.used; ++place) delete_timer(threads[place]);
  // This also discards the signals that are pending.
  kernel(SYS_rt_sigaction, sample_signal, &action_before, 0, sizeof(uint64_t));
}

void resume_sampling_after_fork() {
  for (uint32_t place = 0; place < thread_places.used; ++place) threads[place].timer_plus_one = 0;
  start_timer_of_caller();
}

ThreadStart sampled_start(ThreadStart start) {
  const uint32_t place = sampled_board && provide_exit_key() ? thread_places.take(max_threads) : max_threads;
  if (place == max_threads) return start;
  threads[place].start = start;
  return {run_sampled, &threads[place]};
}

void abandon(ThreadStart start) {
  if (start.routine == run_sampled) release_place(*static_cast<SampledThread*>(start.argument));
}

}  // namespace jobwake::rank
