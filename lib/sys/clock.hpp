// The clocks that jobwake reads, and conversions to the units that recordings use.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>

namespace jobwake {

using namespace std::chrono_literals;
using Duration = std::chrono::nanoseconds;
/// CLOCK_MONOTONIC, which also stamps the samples.
using Clock = std::chrono::steady_clock;
using Instant = Clock::time_point;

/// A negative duration gives zero.
inline uint64_t to_us(Duration duration) { return std::max<int64_t>(0, duration / 1us); }

/// Zero if they are in the wrong order.
inline uint64_t elapsed(uint64_t from, uint64_t until) { return until - std::min(from, until); }

/// As the ranks and the kernel give it.
inline uint64_t monotonic_now_ns() { return Clock::now().time_since_epoch() / 1ns; }

inline uint64_t unix_now_us() { return to_us(std::chrono::system_clock::now().time_since_epoch()); }

inline tm local_parts(uint64_t unix_s) {
  const auto seconds = static_cast<time_t>(unix_s);
  tm parts{};
  ::localtime_r(&seconds, &parts);
  return parts;
}

inline Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

/// A timeout for ppoll().
inline timespec time_until(Instant deadline) {
  const Duration left = std::max(0ns, deadline - Clock::now());
  return {left / 1s, (left % 1s).count()};
}

/// A timeout for poll(), rounded up.
inline int milliseconds_until(Instant deadline) {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
}

}  // namespace jobwake
