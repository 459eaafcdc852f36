// Tells the kernel which excerpts to take with a thread's samples.
#pragma once

#include <sys/types.h>
#include <optional>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

namespace excerpt_layout {
struct FrameList;
struct Order;
}  // namespace excerpt_layout

/// The map that the BPF program reads.
class OrderBook {
 public:
  void open(const Fd& map);
  /// The place for this thread's order, which another may hold; null if the step has no such program.
  excerpt_layout::Order* place_of(pid_t thread) const;

 private:
  MappedMemory orders_;
};

/// One thread's. It takes its place with its first wish, and wishes are ignored while it has none.
class ExcerptOrder {
 public:
  ExcerptOrder(const OrderBook& book, pid_t thread) : place_(book.place_of(thread)), thread_(thread) {}

  bool has_frames() const;

  /// For a sample whose callers lay beyond its copy. `missed` is the address there that no excerpt had.
  void note_callers_beyond(Instant time, std::optional<uint64_t> missed);
  /// Ends the wish for pieces of the stack if none has been needed for a while.
  void note_callers_within(Instant time);
  void want_frames(const excerpt_layout::FrameList& list);

 private:
  struct Leave {
    void operator()(excerpt_layout::Order* order) const;
  };

  bool take_place();

  excerpt_layout::Order* place_;
  pid_t thread_;
  std::unique_ptr<excerpt_layout::Order, Leave> held_;
  uint32_t ordered_pieces_ = 0;
  Instant stack_needed_;
};

}  // namespace jobwake
