#include "spank_plugin/collector/probes/memory_guard.hpp"

namespace jobwake {
namespace {

constexpr uint64_t mebibyte = uint64_t{1} << 20;
/// What a collector that has shrunk may still need for a failure's stack and for a write.
constexpr uint64_t last_bytes = mebibyte;
constexpr uint64_t margin_bytes = 12 * mebibyte;
/// About as fast as a few ranks can touch new pages.
constexpr uint64_t fastest_growth_bytes_per_ms = 4 * mebibyte;
constexpr Duration shortest_interval = 2ms;
constexpr Duration longest_interval = 100ms;
/// Enough to shrink and to write the spool.
constexpr Duration warning_time = 50ms;

}  // namespace

MemoryGuard::MemoryGuard(std::string_view membership, const fs::path& cgroup_root)
    : limits_(MemoryLimit::all_of(membership, cgroup_root)) {
  if (!limits_.empty()) next_check_ = Instant();
}

uint64_t MemoryGuard::bytes_left(uint64_t enough) const {
  for (const MemoryLimit& limit : limits_) enough = limit.bytes_left(enough);
  return enough;
}

MemoryGuard::Pressure MemoryGuard::check(Instant now, uint64_t own_bytes) {
  if (now < next_check_) return pressure_;
  most_own_bytes_ = std::max(most_own_bytes_, own_bytes);
  // With less, a collector that grew back would be near the limit again.
  const uint64_t ample_bytes = 2 * (most_own_bytes_ + margin_bytes);
  const uint64_t left =
      bytes_left(std::max(ample_bytes, fastest_growth_bytes_per_ms * (longest_interval / 1ms)));
  const uint64_t grown = left_bytes_ - std::min(left_bytes_, left);
  const Duration since = std::max(shortest_interval, now - checked_);
  const auto growth_in = [&](Duration time) { return grown * to_us(time) / to_us(since); };

  const bool was_near = pressure_ != Pressure::none;
  const bool is_near = left < own_bytes + margin_bytes + growth_in(warning_time);
  if (left < growth_in(shortest_interval)) {
    pressure_ = Pressure::rushing_at_limit;
  } else if (left < last_bytes) {
    pressure_ = Pressure::at_limit;
  } else {
    pressure_ = is_near || (was_near && left < ample_bytes) ? Pressure::near_limit : Pressure::none;
  }
  left_bytes_ = left;
  checked_ = now;
  next_check_ = now + std::clamp<Duration>(1ms * (left / fastest_growth_bytes_per_ms), shortest_interval,
                                           longest_interval);
  return pressure_;
}

}  // namespace jobwake
