#include "lib/sys/cgroup.hpp"

#include <algorithm>
#include <optional>

#include "lib/sys/text.hpp"

namespace jobwake {

std::vector<Cgroup> cgroups_of(std::string_view controller, std::string_view membership,
                               const std::filesystem::path& root) {
  std::optional<std::filesystem::path> own;
  bool version_1 = false;
  // Each line is ID:CONTROLLERS:PATH, and that of version 2 has no controllers.
  for (std::string_view line : split(membership, '\n')) {
    line.remove_prefix(line.find(':') + 1);
    const std::string_view controllers = line.substr(0, line.find(':'));
    const bool is_its_own = std::ranges::count(split(controllers, ','), controller) > 0;
    if (version_1 || !(is_its_own || controllers.empty())) continue;
    own = line.substr(line.find(':') + 1);
    version_1 = is_its_own;
  }
  if (!own) return {};
  std::vector<Cgroup> groups;
  for (std::filesystem::path group = *own;; group = group.parent_path()) {
    groups.push_back({(version_1 ? root / controller : root) / group.relative_path(), version_1});
    if (!group.has_relative_path()) return groups;
  }
}

}  // namespace jobwake
