// A node that swaps the job out, or a cgroup that throttles it.

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

/// Any job may have a few pages swapped out that it never wants again.
constexpr uint64_t least_swapped_bytes = uint64_t{16} << 20;

struct PressedNode {
  std::string name;
  Pressure pressure;
  Ranks ranks;

  bool has_swapped() const { return pressure.swapped_bytes >= least_swapped_bytes; }

  double time_in(Activity activity) const {
    double sum_us = 0;
    for (const RankView* rank : ranks) sum_us += rank->time_in(activity);
    return sum_us;
  }

  double time_us() const {
    double sum_us = 0;
    for (const RankView* rank : ranks) sum_us += rank->time_us;
    return sum_us;
  }
};

std::vector<PressedNode> pressed_nodes(const StepView& step) {
  if (step.costs().pressures.empty()) return {};
  std::vector<PressedNode> nodes;
  for (auto& [name, ranks] : step.by_node()) {
    if (const auto found = step.costs().pressures.find(name); found != step.costs().pressures.end())
      nodes.push_back({name, found->second, std::move(ranks)});
  }
  return nodes;
}

double fault_wait_us(const StepView& step, const PressedNode& node) {
  const auto is_fault = [&](const CallNode& each) {
    return step.profile.function_at(each.location).wait.kind == WaitKind::page_fault;
  };
  return sum_of(step.node_times(node.ranks, is_fault)) * static_cast<double>(node.ranks.size());
}

Observation swapping(const StepView& step, const PressedNode& node) {
  const double wait_us = node.has_swapped() ? fault_wait_us(step, node) : 0;
  return {.summary = fmt::format("Node {} swaps: its ranks waited for their memory for {} of the time.",
                                 node.name, share_text(wait_us, node.time_us())),
          .next_step =
              "Ask for more memory with --mem, or run fewer ranks on each node. If the job stays within its "
              "request, tell the admins.",
          .evidence = fmt::format("Up to {} of theirs was in swap.",
                                  bytes_text(static_cast<double>(node.pressure.swapped_bytes))),
          .stake_us = wait_us,
          .cause = "swap"};
}

Observation cpu_quota(const PressedNode& node) {
  // A cgroup counts the time once for each CPU, however many threads wait there.
  const double wait_us = node.time_in(Activity::cpu_wait);
  const auto throttled_us = static_cast<double>(node.pressure.throttled_us);
  const double cpus = node.pressure.quota_millicpus / 1000.0;
  return {
      .summary = fmt::format("A cgroup throttles the job on {}: its threads had no CPU for {} of the time.",
                             node.name, share_text(wait_us, node.time_us())),
      .next_step = "Have the admins raise that quota, or run no more busy threads there than it has CPUs.",
      .evidence = fmt::format("It has a quota of {:g} CPUs, and has stopped its processes for {}.", cpus,
                              duration_text(throttled_us)),
      .stake_us = reaches(throttled_us, wait_us, 33) ? wait_us : 0,
      .cause = "cpu_quota"};
}

Observation memory_throttle(const StepView& step, const PressedNode& node) {
  const double share = std::min(1.0, static_cast<double>(node.pressure.memory_stall_us) / step.wall_us);
  return {.summary = fmt::format("A cgroup throttles the job on {}: it waited for memory for {} of the time.",
                                 node.name, percent_text(share, 0)),
          .next_step = "Ask for more memory with --mem, or run fewer ranks on each node.",
          .evidence = fmt::format("It was above that cgroup's memory.high of {}.",
                                  bytes_text(static_cast<double>(node.pressure.memory_high_bytes))),
          .stake_us = share * node.time_us(),
          .cause = "memory_high"};
}

}  // namespace

double wait_for_memory_us(const StepView& step) {
  double sum_us = 0;
  for (const PressedNode& node : pressed_nodes(step)) {
    if (node.has_swapped() || node.pressure.memory_stall_us > 0) sum_us += fault_wait_us(step, node);
  }
  return sum_us;
}

std::optional<Observation> node_pressure(const StepView& step) {
  std::optional<Observation> worst;
  double all_us = 0;
  size_t count = 0;
  for (const PressedNode& node : pressed_nodes(step)) {
    const Observation seen = std::ranges::max(
        {swapping(step, node), cpu_quota(node), memory_throttle(step, node)}, {}, &Observation::stake_us);
    if (!reaches(seen.stake_us, node.time_us(), step.thresholds.pressure_percent)) continue;
    all_us += seen.stake_us;
    ++count;
    if (!worst || seen.stake_us > worst->stake_us) worst = seen;
  }
  if (!worst) return std::nullopt;
  if (count > 1) worst->evidence += fmt::format(" It is the worst of {}.", count_of(count, "node"));
  worst->stake_us = all_us;
  return worst;
}

}  // namespace jobwake
