#include "spank_plugin/launch/task_usage.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

namespace jobwake {
namespace {

FinalUsage usage_of(int who) {
  constexpr uint64_t block_bytes = 512;
  rusage usage{};
  ::getrusage(who, &usage);
  return {.peak_rss_bytes = static_cast<uint64_t>(usage.ru_maxrss) << 10,
          .stored_read_bytes = usage.ru_inblock * block_bytes,
          .stored_written_bytes = usage.ru_oublock * block_bytes};
}

}  // namespace

FinalUsage TaskUsage::take() {
  const FinalUsage before = std::exchange(so_far_, usage_of(RUSAGE_CHILDREN));
  // A task begins as a copy of the launcher, and its exec does not reset that peak.
  const uint64_t not_its_own_bytes =
      std::max(before.peak_rss_bytes, 2 * usage_of(RUSAGE_SELF).peak_rss_bytes);
  return {.peak_rss_bytes = so_far_.peak_rss_bytes > not_its_own_bytes ? so_far_.peak_rss_bytes : 0,
          .stored_read_bytes = so_far_.stored_read_bytes - before.stored_read_bytes,
          .stored_written_bytes = so_far_.stored_written_bytes - before.stored_written_bytes};
}

}  // namespace jobwake
