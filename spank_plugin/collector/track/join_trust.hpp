// How fast a thread changes the outer part of its stack, which says whether that can be read late.
#pragma once

#include "lib/sys/clock.hpp"

namespace jobwake {

class JoinTrust {
 public:
  /// Whether under one in a hundred reads after this delay would find other callers than the sample had.
  bool covers(Duration delay) const { return changes_ == 0 || delay * changes_ * 100 < watched_; }

  /// Counts a sample, and says whether the stack should be watched for a while after it.
  bool take_turn() {
    const bool unsure = ++samples_ <= 4 || (!covers(usual_delay) && watched_ < 50ms);
    return unsure || samples_ % 8 == 0;
  }

  void add_watch(Duration time, int64_t changes) {
    watched_ += time;
    if (changes == 1 && by_chance_ > 0) {
      --by_chance_;
    } else {
      changes_ += changes;
    }
    if (watched_ > 200ms) {
      watched_ /= 2;
      changes_ /= 2;
    }
  }

  void add_try(bool has_found_path) { tries_in_vain_ = has_found_path ? 0 : tries_in_vain_ + 1; }
  /// The live stack gives no path either, as under code without unwind tables.
  bool is_in_vain() const { return tries_in_vain_ >= 3; }

  static constexpr Duration usual_delay = 200us;

 private:
  uint64_t samples_ = 0;
  uint64_t tries_in_vain_ = 0;
  int64_t changes_ = 0;
  /// Lone changes that are still forgiven: a slow thread may change during a watch, but not twice in one.
  int by_chance_ = 2;
  Duration watched_{};
};

}  // namespace jobwake
