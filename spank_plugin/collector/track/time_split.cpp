#include "spank_plugin/collector/track/time_split.hpp"

#include <utility>

namespace jobwake {
namespace {

/// Above the error of a running thread's CPU time, which the kernel brings up to date at its ticks.
constexpr Duration worth_verifying = 12ms;
/// Older blocked time has too little to do with the next place where the thread is seen.
constexpr Duration max_unplaced = 250ms;

}  // namespace

TimeSplit::Credit TimeSplit::look(Instant now, SchedulerTimes times, bool blocked,
                                  const std::function<bool()>& slept_lately) {
  Duration fresh = (now - last_time_) - (times.running - last_.running) - (times.waiting - last_.waiting);
  last_time_ = now;
  last_ = times;
  if (fresh < 0ns) {
    const Duration repaid = std::min(excused_, -fresh);
    excused_ -= repaid;
    unplaced_ = std::max(0ns, unplaced_ + fresh + repaid);
    verified_ = std::min(verified_, unplaced_);
    fresh = 0ns;
  }

  Credit credit;
  if (blocked_) credit.earlier = blocked ? fresh / 2 : fresh;
  unplaced_ += fresh - credit.earlier;
  blocked_ = blocked;
  if (blocked) {
    credit.current = std::exchange(unplaced_, 0ns);
    credit.too_old = std::exchange(too_old_, 0ns);
    verified_ = 0ns;
  } else if (unplaced_ - verified_ > worth_verifying) {
    if (!slept_lately()) excused_ += std::exchange(unplaced_, verified_) - verified_;
    const Duration too_old = std::max(0ns, unplaced_ - max_unplaced);
    too_old_ += too_old;
    settled_ += too_old;
    verified_ = unplaced_ = std::min(unplaced_, max_unplaced);
  }
  settled_ += credit.earlier + credit.current;
  return credit;
}

TimeSplit::Credit TimeSplit::end(Instant now, Duration running) {
  const Duration tail = std::max(0ns, now - last_time_);
  const Duration ran = std::clamp(running - this->running(), 0ns, tail);
  last_time_ += tail;
  last_.running += ran;
  (blocked_ ? settled_ : unobserved_) += tail - ran;
  return {.earlier = blocked_ ? tail - ran : 0ns, .too_old = too_old_ + verified_};
}

ThreadTimes TimeSplit::totals() const {
  uint64_t left_us = to_us(last_time_ - start_);
  const auto take = [&](Duration time) {
    const uint64_t taken_us = std::min(left_us, to_us(time));
    left_us -= taken_us;
    return taken_us;
  };
  ThreadTimes times;
  times.running_us = take(running());
  times.blocked_us = take(settled_ + verified_);
  times.unobserved_us = take(unobserved_ + unplaced_ - verified_);
  times.waiting_us = left_us;
  return times;
}

}  // namespace jobwake
