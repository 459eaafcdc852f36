// The memory cgroups that a process is in, of either version.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace jobwake {

struct MemoryCgroup {
  std::filesystem::path directory;
  bool version_1 = false;
};

/// From the process's own up to the root. `membership` is the text of /proc/PID/cgroup.
std::vector<MemoryCgroup> memory_cgroups(std::string_view membership, const std::filesystem::path& root);

}  // namespace jobwake
