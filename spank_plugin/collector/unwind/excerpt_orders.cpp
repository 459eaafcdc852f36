#include "spank_plugin/collector/unwind/excerpt_orders.hpp"

#include <algorithm>
#include <atomic>

#include "spank_plugin/protocol/excerpt_layout.hpp"

namespace jobwake {

void OrderBook::open(const Fd& map) {
  orders_ = map_shared(map, excerpt_layout::order_count * sizeof(excerpt_layout::Order));
}

excerpt_layout::Order* OrderBook::place_of(pid_t thread) const {
  if (!orders_) return nullptr;
  return reinterpret_cast<excerpt_layout::Order*>(orders_.get()) + thread % excerpt_layout::order_count;
}

void ExcerptOrder::Leave::operator()(excerpt_layout::Order* order) const {
  order->stack_piece_count = 0;
  order->frames = {};
  std::atomic_ref(order->tid) = 0;
}

bool ExcerptOrder::take_place() {
  uint32_t no_one = 0;
  if (!held_ && place_ && std::atomic_ref(place_->tid).compare_exchange_strong(no_one, thread_))
    held_.reset(place_);
  return held_ != nullptr;
}

void ExcerptOrder::note_callers_beyond(Instant time, std::optional<uint64_t> missed) {
  using excerpt_layout::max_stack_pieces;
  stack_needed_ = time;
  if (!missed || !take_place()) return;
  const uint64_t piece = *missed - *missed % excerpt_layout::stack_piece_bytes;
  const std::span<const uint64_t> pieces(held_->stack_pieces, std::min(ordered_pieces_, max_stack_pieces));
  if (std::ranges::count(pieces, piece) > 0) return;
  // The oldest gives way.
  held_->stack_pieces[ordered_pieces_++ % max_stack_pieces] = piece;
  held_->stack_piece_count = std::min(ordered_pieces_, max_stack_pieces);
}

void ExcerptOrder::note_callers_within(Instant time) {
  constexpr Duration order_lasts = 30s;
  if (ordered_pieces_ > 0 && time - stack_needed_ > order_lasts)
    held_->stack_piece_count = ordered_pieces_ = 0;
}

bool ExcerptOrder::has_frames() const { return held_ && held_->frames.state != 0; }

void ExcerptOrder::want_frames(const excerpt_layout::FrameList& list) {
  if (take_place()) held_->frames = list;
}

}  // namespace jobwake
