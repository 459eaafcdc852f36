// When a thread's next sample can be expected, for a collector that has to be there right after it.
#pragma once

#include "lib/sys/clock.hpp"

namespace jobwake {

struct Cadence {
  Duration period;
  /// Samples come only on multiples of this, as those of CPU timers do on the kernel's ticks; or zero.
  Duration tick{};

  /// When to come for the sample after `last`, which is not there yet.
  Instant next_try(Instant last, Instant now) const {
    constexpr Duration retry = 200us;
    const Instant due = last + (tick == 0ns ? period : std::max(tick, period - period % tick));
    if (now < due) return due;
    // A sample is late by the time that its thread was off the CPU.
    const Duration overdue = now - due;
    if (tick == 0ns) return now + std::clamp<Duration>(overdue / 4, retry, 2ms);
    const Duration since_tick = overdue % tick;
    return now + (since_tick < 2 * retry && overdue < 2 * tick ? retry : tick - since_tick);
  }
};

}  // namespace jobwake
