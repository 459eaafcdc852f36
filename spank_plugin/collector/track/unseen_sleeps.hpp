// Tells by the kernel's counts what a thread has slept for since it was last seen blocked.
#pragma once

#include <cstdint>

namespace jobwake {

class UnseenSleeps {
 public:
  /// Takes the thread's totals. False if it has not slept since they were last given.
  bool count(uint64_t sleeps, uint64_t major_faults) {
    const bool has_slept = sleeps != latest_.sleeps;
    latest_ = {sleeps, major_faults};
    return has_slept;
  }

  void note_seen_blocked() { when_seen_ = latest_; }

  /// Nearly all of them were waits for a page.
  bool were_faults() const {
    const uint64_t sleeps = latest_.sleeps - when_seen_.sleeps;
    return sleeps > 0 && 10 * (latest_.major_faults - when_seen_.major_faults) >= 9 * sleeps;
  }

 private:
  struct Counts {
    uint64_t sleeps = 0;
    uint64_t major_faults = 0;
  };

  Counts latest_;
  Counts when_seen_;
};

}  // namespace jobwake
