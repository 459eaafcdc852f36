// The tracer's way to the collector. One thread at a time may use it.
#pragma once

#include "lib/sys/clock.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/protocol/trace_messages.hpp"

namespace jobwake {

class Outbox {
 public:
  /// Empty unless this process is of a step that wants its GPU work traced.
  static std::optional<Outbox> connect();

  uint64_t max_cubin_bytes() const { return shared_->max_cubin_bytes; }
  /// False once the collector has gone, or has taken nothing for a long time.
  bool is_heard() const;

  void add(const TraceMessage& message);
  /// Hands on as much as there is room for. True if that was all, and the collector has taken it.
  bool send();

 private:
  explicit Outbox(SharedBoard shared) : shared_(std::move(shared)) {}

  SharedBoard shared_;
  std::string unsent_;
  size_t sent_bytes_ = 0;
  uint32_t parcel_number_ = 0;
  std::optional<uint32_t> last_place_;
  Instant last_progress_ = Clock::now();
};

}  // namespace jobwake
