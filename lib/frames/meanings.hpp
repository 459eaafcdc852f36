// What the frames of a call path say of its thread, beyond the kind of its work. share/frames gives them.
#pragma once

#include <compare>
#include <cstdint>

namespace jobwake {

enum class Meaning : uint8_t {
  collective,       ///< A call that waits for a group of ranks, and is none of MPI's.
  message,          ///< The same for one other rank.
  setup,            ///< That call is made once, at the start or the end.
  implicit,         ///< A framework makes that call, for each rank alike.
  transfer,         ///< The thread wakes only when data has moved, so each waking is progress.
  background,       ///< Nothing that the thread does is progress.
  gpu_collectives,  ///< In this process a wait for the GPU may be one for other ranks.
  gpu_wait,
  delegates,     ///< The thread waits while another one does its work.
  join,          ///< It waits for another Python thread to end.
  pool,          ///< It waits for a result of its workers.
  queue,         ///< It waits for what any process may put in a queue.
  worker_start,  ///< The callers are those of the process that this one was forked from.
  event_loop,
  step_request,  ///< srun has asked for a step.
  launch         ///< It waits for the thread that runs the program.
};

class Meanings {
 public:
  void add(Meaning meaning) { bits_ |= bit_of(meaning); }
  void operator|=(Meanings more) { bits_ |= more.bits_; }
  bool has(Meaning meaning) const { return (bits_ & bit_of(meaning)) != 0; }
  bool is_communication() const { return has(Meaning::collective) || has(Meaning::message); }
  /// For a thread other than the first of its process: it serves the program's threads.
  bool is_of_a_service() const {
    return has(Meaning::background) || has(Meaning::transfer) || has(Meaning::gpu_collectives);
  }

  /// Those of a path that goes on from these callers to that frame.
  Meanings with_callee(Meanings frame) const {
    if (!frame.has(Meaning::worker_start)) frame |= *this;
    return frame;
  }

  auto operator<=>(const Meanings&) const = default;

 private:
  static uint32_t bit_of(Meaning meaning) { return 1U << static_cast<int>(meaning); }

  uint32_t bits_ = 0;
};

}  // namespace jobwake
