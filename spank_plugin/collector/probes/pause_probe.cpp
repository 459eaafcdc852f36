#include "spank_plugin/collector/probes/pause_probe.hpp"

#include <unistd.h>

#include <algorithm>

namespace jobwake {

bool PauseProbe::is_held() const { return !std::ranges::all_of(recorder_.holds(), &Hold::released); }

bool PauseProbe::is_stopped() const {
  bool any = false;
  for (const auto& thread : table_.threads()) {
    if (thread->ended || thread->tid != thread->process->pid) continue;
    if (!thread->watch.is_stopped()) return false;
    any = true;
  }
  return any;
}

bool PauseProbe::has_overslept(Duration interval) {
  // Eight times as long as it ever means to sleep.
  constexpr Duration longest_sleep = 2s;
  if (interval < longest_sleep) return false;
  const SchedulerTimes times =
      parse_schedstat(ProcFile(::getpid(), ::getpid(), "schedstat").read().value_or(""))
          .value_or(SchedulerTimes());
  const SchedulerTimes before = std::exchange(own_times_, times);
  const bool was_starved = 2 * (times.waiting - before.waiting) > interval;
  return !was_starved && std::ranges::none_of(table_.threads(), [&](const auto& thread) {
    return thread->watch.lately_wanted_cpu() * 4 > interval;
  });
}

void PauseProbe::between_rounds(Instant now) {
  const Duration interval = now - std::exchange(last_round_, now).value_or(now);
  if (is_held() || is_stopped() || has_overslept(interval)) recorder_.progress().paused_us += to_us(interval);
}

}  // namespace jobwake
