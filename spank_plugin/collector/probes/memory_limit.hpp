// One cgroup's limit on memory, of either version, and how much is left before the kernel has to kill.
#pragma once

#include <optional>
#include <vector>

#include "lib/sys/cgroup.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

class MemoryLimit {
 public:
  /// `membership` is the text of /proc/self/cgroup.
  static std::vector<MemoryLimit> all_of(std::string_view membership, const fs::path& cgroup_root);

  /// With what the kernel can reclaim, but no more than `enough`.
  uint64_t bytes_left(uint64_t enough) const;

 private:
  MemoryLimit(const Cgroup& group, uint64_t bytes);

  uint64_t reclaimable_bytes() const;
  uint64_t free_swap_bytes() const;

  uint64_t bytes_;
  bool version_1_;
  uint64_t swap_limit_bytes_;
  Fd usage_;
  Fd statistics_;
  Fd kernel_usage_;  ///< Version 1 only.
  Fd swap_usage_;    ///< Version 1 counts memory and swap together.
};

}  // namespace jobwake
