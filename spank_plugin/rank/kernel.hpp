// System calls without libc. They leave errno alone, are no cancellation points, pass by the interceptors of
// sanitizers and other preloads, and need no symbol that an old glibc or musl lacks.
#pragma once

#include <cstdint>
#include <ctime>

#include "lib/arch/freestanding.hpp"
#include "spank_plugin/rank/used_calls.hpp"

namespace jobwake::rank {

#ifdef __clang_analyzer__
// The analyzer cannot see that the kernel writes through a pointer that was passed as a number.
long kernel(long number, ...);
#else
/// Takes arguments of any type, and gives a negative errno on failure.
inline long kernel(ListedCall call, auto... arguments) {
  return arch::kernel_call(call.number, (long)arguments...);
}
#endif

inline bool failed(long result) { return result < 0 && result > -4096; }

inline uint64_t clock_ns(clockid_t clock) {
  timespec time{};
  kernel(SYS_clock_gettime, clock, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

inline int32_t own_pid() { return static_cast<int32_t>(kernel(SYS_getpid)); }
inline int32_t own_tid() { return static_cast<int32_t>(kernel(SYS_gettid)); }

}  // namespace jobwake::rank
