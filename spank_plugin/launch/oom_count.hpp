// Counts the kernel's out-of-memory kills among a step's processes.
#pragma once

#include <optional>

#include "lib/sys/cgroup.hpp"

namespace jobwake {

/// Keeps no descriptor, since Slurm may run each of the plugin's callbacks with a table of its own.
class OomCount {
 public:
  OomCount() = default;
  /// `membership` is the text of a task's /proc/PID/cgroup.
  OomCount(std::string_view membership, const std::filesystem::path& cgroup_root);

  uint32_t since_start() const { return static_cast<uint32_t>(std::max(total(), before_) - before_); }

 private:
  uint64_t total() const;

  std::optional<Cgroup> group_;
  bool has_task_groups_ = false;
  uint64_t before_ = 0;
};

}  // namespace jobwake
