#include "spank_plugin/rank/sampler.hpp"

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/threads.hpp"

namespace jobwake::rank {
namespace {

/// The kernel looks at CPU timers once a tick, which is never longer than this.
constexpr uint64_t longest_tick_ns = 10'000'000;

const board::Board* sampled_board;
std::atomic<board::Annex*> sampled_annex;
board::Annex* reported_annex;
std::atomic<uint32_t> timer_places_used;
JOBWAKE_LARGE constinit std::atomic<int> timers_plus_one[max_threads]{};
arch::KernelAction action_before;

void on_timer(int /*signal*/, siginfo_t* info, void* context) {
  const CallsAllowed allowed;
  board::Annex* annex = sampled_annex;
  const auto offset =
      reinterpret_cast<uintptr_t>(info->si_value.sival_ptr) - reinterpret_cast<uintptr_t>(timers_plus_one);
  if (!allowed || !annex || info->si_code != SI_TIMER || offset >= sizeof timers_plus_one) return;
  if (sampled_board->state != board::State::signal)
    return delete_timer(static_cast<uint32_t>(offset / sizeof *timers_plus_one));
  // More overruns than a tick explains mean that the signal was blocked, and that time was spent elsewhere.
  const uint64_t most_overruns = longest_tick_ns / sampled_board->period_ns;
  const auto overruns = static_cast<uint64_t>(info->si_overrun);
  post_sample(*annex, *static_cast<ucontext_t*>(context),
              static_cast<uint32_t>(1 + (overruns <= most_overruns ? overruns : 0)));
}

}  // namespace

void start_sampling(const board::Board& shared, board::Annex& annex) {
  kernel(SYS_rt_sigaction, sample_signal, 0, &action_before, sizeof(uint64_t));
  if (action_before.handler != reinterpret_cast<void*>(SIG_DFL) &&
      action_before.handler != reinterpret_cast<void*>(SIG_IGN))
    return;
  // With all signals blocked, no handler of the program's can jump out of ours and strand a slot.
  const arch::KernelAction ours{reinterpret_cast<void*>(on_timer),
                                SA_SIGINFO | SA_RESTART | SA_ONSTACK | arch::has_restorer,
                                arch::return_from_handler, ~uint64_t{0}};
  if (failed(kernel(SYS_rt_sigaction, sample_signal, &ours, 0, sizeof(uint64_t)))) return;
  sampled_board = &shared;
  sampled_annex = &annex;
  reported_annex = &annex;
}

board::Annex* sampling() { return sampled_annex; }

board::Annex* reporting() { return reported_annex; }

void start_timer(uint32_t place) {
  if (!sampled_annex) return;
  for (uint32_t used = timer_places_used; used <= place; used = timer_places_used)
    timer_places_used.compare_exchange_weak(used, place + 1);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = sample_signal;
  event.sigev_value.sival_ptr = &timers_plus_one[place];
  event._sigev_un._tid = own_tid();
  int timer = 0;
  if (failed(kernel(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer))) return;
  timers_plus_one[place] = timer + 1;
  const timespec period{static_cast<time_t>(sampled_board->period_ns / 1'000'000'000),
                        static_cast<long>(sampled_board->period_ns % 1'000'000'000)};
  const itimerspec schedule{period, period};
  kernel(SYS_timer_settime, timer, 0, &schedule, 0);
  // Another thread may have stopped the sampling before it could see this timer.
  if (!sampled_annex) delete_timer(place);
}

void delete_timer(uint32_t place) {
  if (timers_plus_one[place] == 0) return;
  if (const int timer_plus_one = timers_plus_one[place].exchange(0))
    kernel(SYS_timer_delete, timer_plus_one - 1);
}

void stop_sampling() {
  if (!sampled_annex.exchange(nullptr)) return;
  for (uint32_t place = 0; place < timer_places_used; ++place) delete_timer(place);
  // This also discards the signals that are pending.
  kernel(SYS_rt_sigaction, sample_signal, &action_before, 0, sizeof(uint64_t));
}

void resume_sampling_after_fork() {
  for (uint32_t place = 0; place < timer_places_used; ++place) timers_plus_one[place] = 0;
  watch_calling_thread();
}

}  // namespace jobwake::rank
