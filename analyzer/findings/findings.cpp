#include "analyzer/findings/findings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/findings/checks.hpp"

namespace jobwake {
namespace {

/// Starting and ending outweigh the rest of a shorter step.
constexpr double shortest_step_us = 1e6;

std::optional<Finding> too_short(const Profile& profile, const Thresholds& thresholds) {
  const bool mostly_running = profile.share(profile.cpu_us) > 0.5;
  const bool brief = profile.nodes[root_node].total_us.mean < shortest_step_us;
  if (profile.ranks.empty() || profile.coverage.samples >= thresholds.min_samples ||
      !(mostly_running || brief))
    return std::nullopt;
  return Finding{"too_short",
                 fmt::format("Too short to tell where the time goes: {} of the {} samples needed.",
                             profile.coverage.samples, thresholds.min_samples),
                 "Run for longer, or sample more often with hz=1000."};
}

std::vector<Finding> findings_of(const StepView& step, bool has_enough_samples) {
  std::vector<Finding> findings;
  const auto check = [&](auto look) {
    std::optional<Finding> finding = look(step);
    if (finding) findings.push_back(std::move(*finding));
    return finding.has_value();
  };
  check(memory_near_limit);
  if (!has_enough_samples || step.wall_us < shortest_step_us / 2) return findings;
  check(crowded_cpus);
  if (step.wall_us < shortest_step_us) return findings;
  if (!check(slow_node)) check(load_imbalance);
  for (const auto look : {io_on_one_rank, communication_bound, io_bound, idle_openmp_threads, memory_growing})
    check(look);
  return findings;
}

/// Each kind once, in the words of the step in which it costs most, and with the stakes of all.
void add_findings_of_steps(const std::vector<StepView>& steps, bool has_enough_samples,
                           std::vector<Finding>& findings) {
  constexpr uint32_t least_stake_percent = 2;
  struct Kind {
    Finding worst;
    std::string step;
    size_t count = 0;
    double stake_us = 0;
  };
  std::map<std::string, Kind> kinds;
  for (const StepView& step : steps) {
    for (Finding& finding : findings_of(step, has_enough_samples)) {
      Kind& kind = kinds[finding.id];
      kind.stake_us += finding.stake_us;
      if (kind.count++ == 0 || finding.stake_us > kind.worst.stake_us)
        kind.worst = std::move(finding), kind.step = step.name;
    }
  }
  for (auto& [id, kind] : kinds) {
    if (steps.size() > 1) {
      const auto all_us = static_cast<double>(steps.front().profile.rank_time_us());
      if (!id.starts_with("memory") && !reaches(kind.stake_us, all_us, least_stake_percent)) continue;
      kind.worst.summary +=
          fmt::format(" That is step {}{}.", kind.step,
                      kind.count == 1 ? "" : fmt::format(", the worst of {}", count_text(kind.count)));
    }
    kind.worst.stake_us = kind.stake_us;
    findings.push_back(std::move(kind.worst));
  }
}

}  // namespace

std::vector<Finding> find_findings(const Profile& profile, const Thresholds& thresholds) {
  std::vector<Finding> findings;
  add_gpu_findings(profile, thresholds, findings);
  std::optional<Finding> general = too_short(profile, thresholds);
  add_findings_of_steps(view_steps(profile, thresholds), !general, findings);
  if (!general && static_cast<double>(profile.job.elapsed_us) >= shortest_step_us)
    general = unused_cpus(profile, thresholds);
  if (general) findings.push_back(std::move(*general));
  std::stable_sort(findings.begin(), findings.end(),
                   [](const Finding& a, const Finding& b) { return a.stake_us > b.stake_us; });
  return findings;
}

}  // namespace jobwake
