#include "lib/sys/cgroup.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {

std::vector<MemoryCgroup> memory_cgroups(std::string_view membership, const std::filesystem::path& root) {
  const bool version_1 = membership.find(":memory:") != std::string::npos;
  std::vector<MemoryCgroup> groups;
  for (const std::string_view line : split(membership, '\n')) {
    if (version_1 ? line.find(":memory:") == std::string::npos : !line.starts_with("0::")) continue;
    for (std::filesystem::path group = line.substr(line.find(':', line.find(':') + 1) + 1);;
         group = group.parent_path()) {
      groups.push_back({(version_1 ? root / "memory" : root) / group.relative_path(), version_1});
      if (!group.has_relative_path()) break;
    }
  }
  return groups;
}

}  // namespace jobwake
