// The outer end of a very deep stack, which would cost too much to walk for each sample.
//
// It is walked once. From then on each round only looks whether the same return addresses still lie in their
// places. A sample gets those that were there before and after it, at depths that hardly ever change.
#pragma once

#include <deque>

#include "lib/sys/clock.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake {

class OuterEnd {
 public:
  /// Walks on from a sample into the live stack, if that is needed and has not cost too much lately.
  void learn(const AddressSpace& space, pid_t thread, const Registers& registers, const StackBytes& copy,
             Unwinder& unwinder);
  /// Whether the stack was very deep at the latest walk.
  bool is_known() const { return !callers_.empty(); }

  /// Once in each round, before `complete`.
  void read(pid_t thread);
  /// Until then the thread should be read at each sample, to learn how fast it changes.
  bool is_read_enough() const { return changes_.size() == kept_readings; }

  /// For the path of a sample at `time`, whose outermost frame has the stack pointer `sp`.
  void complete(CallPath& path, uint64_t sp, Instant time);

 private:
  static constexpr size_t kept_readings = 32;
  static constexpr size_t no_change = SIZE_MAX;

  struct Slot {
    uint64_t address = 0;
    uint64_t word = 0;
    bool operator==(const Slot&) const = default;
  };
  struct Caller {
    Slot slot;
    Frame frame;
  };

  size_t lasting_depth() const;
  static std::optional<Frame> function_around(const Caller& caller, std::array<Slot, 2> found);

  std::vector<Caller> callers_;  ///< Outermost first, as are the next.
  std::vector<Slot> reading_;
  /// Keeps the callers' modules.
  std::vector<std::shared_ptr<CodeModule>> modules_;
  /// For the latest readings, the outermost depth at which each differed from the one before.
  std::deque<size_t> changes_;
  size_t trusted_depth_ = 0;
  std::optional<Frame> function_below_;
  uint64_t walked_sp_ = 0;
  bool is_outdated_ = true;
  Instant read_before_ = Instant::max();
  Instant read_last_ = Instant::max();
  Instant next_walk_;
};

}  // namespace jobwake
