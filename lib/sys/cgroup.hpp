// The cgroups that a process is in, of either version.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

namespace jobwake {

struct Cgroup {
  std::filesystem::path directory;
  bool version_1 = false;
};

/// Those of one controller, from the process's own up to the root. `membership` is the text of
/// /proc/PID/cgroup.
std::vector<Cgroup> cgroups_of(std::string_view controller, std::string_view membership,
                               const std::filesystem::path& root);

}  // namespace jobwake
