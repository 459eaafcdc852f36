#include "spank_plugin/launch/oom_count.hpp"

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

OomCount::OomCount(std::string_view membership, const fs::path& cgroup_root) {
  for (const Cgroup& group : cgroups_of("memory", membership, cgroup_root)) {
    has_task_groups_ = group.directory.filename().native().starts_with("step_");
    if (!group_ || has_task_groups_) group_ = group;
    if (has_task_groups_) break;
  }
  before_ = total();
}

uint64_t OomCount::total() const {
  if (!group_) return 0;
  const auto kills_in = [](const fs::path& file) { return field_number(read_if_there(file), "oom_kill "); };
  if (!group_->version_1) return kills_in(group_->directory / "memory.events");
  // Version 1 counts a kill in the victim's own group only.
  uint64_t kills = kills_in(group_->directory / "memory.oom_control");
  for (const std::string& name :
       has_task_groups_ ? list_directory(group_->directory) : std::vector<std::string>()) {
    if (name.starts_with("task_")) kills += kills_in(group_->directory / name / "memory.oom_control");
  }
  return kills;
}

}  // namespace jobwake
