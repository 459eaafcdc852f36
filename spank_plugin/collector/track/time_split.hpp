// Splits a thread's wall time into running, waiting for a CPU and blocked, and deals the blocked time out
// to the places where the thread was seen blocked.
//
// The scheduler counts running and waiting time; blocked time is the rest. But it counts a wait only once
// the wait is over, and time that a hypervisor steals not at all, so both look like blocking at first.
#pragma once

#include <functional>

#include "lib/recording/process_records.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

struct SchedulerTimes {
  Duration running{};
  Duration waiting{};
  uint64_t turns = 0;  ///< How often the thread got a CPU.

  bool operator==(const SchedulerTimes&) const = default;
};

class TimeSplit {
 public:
  /// Blocked time for the place of the look before, and for the place of this one.
  struct Credit {
    Duration earlier{};
    Duration current{};
    Duration too_old{};  ///< Since the thread was last seen blocked, and in neither of those.
  };

  TimeSplit(Instant start, SchedulerTimes baseline)
      : start_(start), last_time_(start), baseline_(baseline), last_(baseline) {}

  /// `slept_lately` says whether the thread gave up a CPU by itself since that was last asked. It is asked
  /// rarely.
  Credit look(Instant now, SchedulerTimes times, bool blocked, const std::function<bool()>& slept_lately);

  /// The thread's exit, when the scheduler's counts are gone. `running` is the best estimate of the total.
  Credit end(Instant now, Duration running);

  ThreadTimes totals() const;
  Duration running() const { return last_.running - baseline_.running; }
  const SchedulerTimes& baseline() const { return baseline_; }
  Instant last_time() const { return last_time_; }
  const SchedulerTimes& last_times() const { return last_; }
  bool blocked() const { return blocked_; }
  /// Blocked time that has passed without the thread being seen blocked.
  Duration unplaced() const { return unplaced_; }

 private:
  Instant start_;
  Instant last_time_;
  SchedulerTimes baseline_;
  SchedulerTimes last_;
  bool blocked_ = false;

  Duration settled_{};   ///< Blocked time that has been dealt out or given up on.
  Duration unplaced_{};  ///< Goes to the next place where the thread is seen blocked.
  Duration verified_{};  ///< The part of `unplaced_` that is known to be sleep.
  Duration too_old_{};   ///< What has been given up on since the thread was last seen blocked.
  Duration excused_{};   ///< Time that looked like blocking, but in which the thread never slept.
  Duration unobserved_{};
};

}  // namespace jobwake
