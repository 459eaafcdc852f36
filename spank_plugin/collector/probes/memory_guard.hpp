// Watches the memory limits that the collector shares with the job, so that its own memory is never what tips
// the job over one.
#pragma once

#include <vector>

#include "lib/sys/clock.hpp"
#include "spank_plugin/collector/probes/memory_limit.hpp"

namespace jobwake {

class MemoryGuard {
 public:
  enum class Pressure {
    none,
    near_limit,        ///< The collector should be as small as it can be.
    at_limit,          ///< Even that is too much.
    rushing_at_limit,  ///< It will be before the next check, so there is no time for a last write.
  };

  /// `membership` is the text of /proc/self/cgroup.
  MemoryGuard(std::string_view membership, const fs::path& cgroup_root);

  /// Before `next_check`, gives the last answer again.
  Pressure check(Instant now, uint64_t own_bytes);
  /// Under the tightest limit, but no more than `enough`.
  uint64_t bytes_left(uint64_t enough) const;
  /// The sooner, the less is left.
  Instant next_check() const { return next_check_; }

 private:
  std::vector<MemoryLimit> limits_;
  Pressure pressure_ = Pressure::none;
  uint64_t most_own_bytes_ = 0;
  uint64_t left_bytes_ = 0;
  Instant checked_;
  Instant next_check_ = Instant::max();
};

}  // namespace jobwake
