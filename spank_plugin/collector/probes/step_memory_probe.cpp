#include "spank_plugin/collector/probes/step_memory_probe.hpp"

#include <fmt/format.h>

namespace jobwake {
namespace {

std::vector<Cgroup> memory_cgroups_of(pid_t process) {
  return cgroups_of("memory", read_if_there(fmt::format("/proc/{}/cgroup", process)), "/sys/fs/cgroup");
}

}  // namespace

/// Under version 2, the tasks have a cgroup apart from that of slurmstepd and the collector.
void StepMemoryProbe::find_group() {
  const std::vector<Cgroup> groups = memory_cgroups_of(context_.table.threads().front()->tid);
  has_sought_ = !groups.empty();
  const auto found = std::ranges::find_if(groups, [](const Cgroup& group) {
    return group.directory.native().find("/step_") != std::string::npos &&
           !group.directory.filename().native().starts_with("task_");
  });
  if (found == groups.end()) return;
  group_ = *found;
  holds_collector_ =
      std::ranges::count(memory_cgroups_of(::getpid()), found->directory, &Cgroup::directory) > 0;
}

void StepMemoryProbe::after_survey() {
  if (context_.recorder.step().job_id == 0 || context_.table.threads().empty()) return;
  if (!has_sought_) find_group();
  if (!group_) return;
  const std::string statistics = read_if_there(group_->directory / "memory.stat");
  const uint64_t bytes =
      group_->version_1 ? field_number(statistics, "total_rss ") + field_number(statistics, "total_shmem ")
                        : field_number(statistics, "anon ") + field_number(statistics, "shmem ");
  const uint64_t own_bytes = holds_collector_ ? context_.own_cost.memory_bytes() : 0;
  uint64_t& peak_bytes = context_.recorder.progress().peak_memory_bytes;
  peak_bytes = std::max(peak_bytes, bytes - std::min(bytes, own_bytes));
}

}  // namespace jobwake
