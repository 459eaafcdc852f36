// Watches the memory limits that the collector shares with the job, so that it can leave before its own
// memory is what tips the job over one.
#pragma once

#include <vector>

#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

class MemoryGuard {
 public:
  /// `membership` is the text of /proc/self/cgroup. Knows both versions of cgroups.
  MemoryGuard(std::string_view membership, const fs::path& cgroup_root);

  /// True if less is left than the collector's `own_bytes` and a margin. Cheap to call before `next_check`.
  bool too_close(Instant now, uint64_t own_bytes);
  /// Under the tightest limit, but no more than `enough`.
  uint64_t bytes_left(uint64_t enough) const;
  /// The sooner, the less is left.
  Instant next_check() const { return next_check_; }

 private:
  struct Limit {
    uint64_t bytes;
    Fd usage;
    Fd statistics;
    std::string key_prefix;
  };

  std::vector<Limit> limits_;
  Instant next_check_ = Instant::max();
};

}  // namespace jobwake
