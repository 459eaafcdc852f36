#include "spank_plugin/collector/probes/costs/pressure_probe.hpp"

#include <fmt/format.h>

namespace jobwake {
namespace {

std::string text_in(const Cgroup& group, const char* name) { return read_if_there(group.directory / name); }

/// Empty without a quota, which is written as "max" or -1.
std::optional<uint64_t> quota_millicpus_of(const Cgroup& group) {
  const std::string text =
      group.version_1 ? text_in(group, "cpu.cfs_quota_us") + " " + text_in(group, "cpu.cfs_period_us")
                      : text_in(group, "cpu.max");
  const std::vector<std::string_view> words = split(text, ' ');
  if (words.size() != 2) return std::nullopt;
  const auto quota_us = parse_number<uint64_t>(words[0]);
  const uint64_t period_us = parse_number<uint64_t>(words[1]).value_or(0);
  return quota_us && period_us > 0 ? std::optional(*quota_us * 1000 / period_us) : std::nullopt;
}

uint64_t throttled_us_of(const Cgroup& group) {
  const std::string statistics = text_in(group, "cpu.stat");
  return group.version_1 ? field_number(statistics, "throttled_time ") / 1000
                         : field_number(statistics, "throttled_usec ");
}

uint64_t high_events_of(const Cgroup& group) {
  return field_number(text_in(group, "memory.events"), "high ");
}

uint64_t stall_us_of(const Cgroup& group) {
  const std::string text = text_in(group, "memory.pressure");
  const std::string_view line = field_text(text, "some ");
  return parse_number<uint64_t>(line.substr(line.rfind('=') + 1)).value_or(0);
}

}  // namespace

Throttles::Throttles(std::string_view membership, const fs::path& cgroup_root) {
  for (const Cgroup& group : cgroups_of("cpu", membership, cgroup_root)) {
    if (const std::optional<uint64_t> quota = quota_millicpus_of(group))
      of_cpus_.push_back({group, *quota, throttled_us_of(group)});
  }
  for (const Cgroup& group : cgroups_of("memory", membership, cgroup_root)) {
    if (const auto bytes = parse_number<uint64_t>(trim(text_in(group, "memory.high"))))
      of_memory_.push_back({group, *bytes, stall_us_of(group), high_events_of(group)});
  }
}

void Throttles::read(Pressure& pressure) const {
  for (const Throttle& throttle : of_cpus_) {
    const uint64_t time_us = elapsed(throttle.time_before_us, throttled_us_of(throttle.group));
    if (time_us <= pressure.throttled_us) continue;
    pressure.throttled_us = time_us;
    pressure.quota_millicpus = static_cast<uint32_t>(throttle.limit);
  }
  for (const Throttle& throttle : of_memory_) {
    if (high_events_of(throttle.group) <= throttle.events_before) continue;
    const uint64_t time_us = elapsed(throttle.time_before_us, stall_us_of(throttle.group));
    if (time_us <= pressure.memory_stall_us) continue;
    pressure.memory_stall_us = time_us;
    pressure.memory_high_bytes = throttle.limit;
  }
}

void PressureProbe::after_survey() {
  if (table_.threads().empty()) return;
  // Slurm may give the tasks cgroups that the collector is not in, and a wrapper may move them on.
  const std::string membership = read_if_there(fmt::format("/proc/{}/cgroup", table_.threads().front()->tid));
  if (!throttles_ || (!membership.empty() && membership != membership_)) {
    membership_ = membership;
    throttles_.emplace(membership_, "/sys/fs/cgroup");
  }
  Pressure now = pressure_;
  throttles_->read(now);
  uint64_t swapped_kib = 0;
  for (const auto& thread : table_.threads()) {
    if (!thread->ended && thread->tid == thread->process->pid) swapped_kib += thread->process->memory.swapped;
  }
  now.swapped_bytes = std::max(now.swapped_bytes, swapped_kib << 10);
  if (std::exchange(pressure_, now) != now) recorder_.costs().set(now);
}

}  // namespace jobwake
