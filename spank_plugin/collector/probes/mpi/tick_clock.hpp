// Converts between the processor's ticks, in which a rank times its calls, and the collector's clock.
#pragma once

#include "lib/arch/freestanding.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

class TickClock {
 public:
  void update() {
    // A preemption between the two readings would bend the rate.
    constexpr Duration longest_reading = 20us;
    const Instant before = Clock::now();
    const uint64_t ticks = arch::read_ticks();
    if (Clock::now() - before > longest_reading) return;
    latest_ = {before, ticks};
    if (first_.ticks == 0) first_ = latest_;
    if (latest_.ticks > first_.ticks)
      nanoseconds_per_tick_ = static_cast<double>((latest_.time - first_.time) / 1ns) /
                              static_cast<double>(latest_.ticks - first_.ticks);
  }

  uint64_t nanoseconds(uint64_t ticks) const {
    constexpr double most = 1e18;
    return static_cast<uint64_t>(std::min(most, static_cast<double>(ticks) * nanoseconds_per_tick_));
  }
  uint64_t ticks_at(Instant time) const {
    return latest_.ticks +
           static_cast<int64_t>(static_cast<double>((time - latest_.time) / 1ns) / nanoseconds_per_tick_);
  }

 private:
  struct Reading {
    Instant time;
    uint64_t ticks = 0;
  };

  Reading first_;
  Reading latest_;
  double nanoseconds_per_tick_ = 1;
};

}  // namespace jobwake
