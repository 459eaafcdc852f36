// Work on a file system that may never answer.
#pragma once

#include <future>
#include <optional>
#include <thread>

#include "lib/sys/clock.hpp"

namespace jobwake {

/// The result of `work`, or nothing at the deadline; it throws what that throws. Nothing can interrupt a
/// thread that is stuck on a file system, so it is left behind, and `work` must own all that it uses.
template <class Work>
auto in_time(Instant deadline, Work work) -> std::optional<decltype(work())> {
  std::packaged_task<decltype(work())()> task(std::move(work));
  auto result = task.get_future();
  if (Clock::now() >= deadline) return std::nullopt;
  std::thread(std::move(task)).detach();
  if (result.wait_until(deadline) != std::future_status::ready) return std::nullopt;
  return result.get();
}

}  // namespace jobwake
