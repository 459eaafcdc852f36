#include "analyzer/report/findings/findings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>
#include <variant>

#include "analyzer/account/core_account.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

using JobCheck = std::optional<Observation> (*)(const Profile&, const Thresholds&);
using StepCheck = std::optional<Observation> (*)(const StepView&);

/// What a check must have to go by. Both kinds of profile have enough samples.
enum class Basis : uint8_t { nothing, brief_profile, full_profile };

/// The parts of the account that a stake is taken from, in this order.
constexpr CorePart of_work[] = {CorePart::work};
constexpr CorePart of_waiting[] = {CorePart::waiting, CorePart::idle};
constexpr CorePart of_slowness[] = {CorePart::waiting, CorePart::cpu_wait, CorePart::idle};
constexpr CorePart of_communication[] = {CorePart::communication, CorePart::idle};
constexpr CorePart of_io[] = {CorePart::io};
constexpr CorePart of_cpu_wait[] = {CorePart::cpu_wait};
constexpr CorePart of_idleness[] = {CorePart::idle};
constexpr CorePart of_pressure[] = {CorePart::cpu_wait, CorePart::io, CorePart::idle};
constexpr CorePart of_slowing[] = {CorePart::work, CorePart::io, CorePart::communication};
constexpr CorePart of_gpus[] = {CorePart::idle, CorePart::work};

using Check = std::variant<JobCheck, StepCheck>;

struct FindingKind {
  std::string_view id;
  Stake stake;
  std::span<const CorePart> parts;
  Basis basis;
  Check check;
};

/// All findings. Those with equal stakes are reported in this order.
constexpr FindingKind finding_kinds[] = {
    {"collective_mismatch", Stake::risk, {}, Basis::nothing, collective_mismatch},
    {"no_gpu_machine_code", Stake::loss, of_gpus, Basis::nothing, no_gpu_machine_code},
    {"gpus_unused", Stake::loss, of_gpus, Basis::nothing, gpus_unused},
    {"gpu_debug_build", Stake::loss, of_work, Basis::nothing, gpu_debug_build},
    {"gpus_idle", Stake::loss, of_gpus, Basis::nothing, gpus_idle},
    {"gpu_spills", Stake::loss, of_work, Basis::nothing, gpu_spills},
    {"communication_bound", Stake::loss, of_communication, Basis::full_profile, communication_bound},
    {"gil_bound", Stake::loss, of_idleness, Basis::full_profile, gil_bound},
    {"idle_threads", Stake::loss, of_idleness, Basis::full_profile, idle_threads},
    {"input_starved", Stake::loss, of_idleness, Basis::full_profile, input_starved},
    {"io_bound", Stake::loss, of_io, Basis::full_profile, io_bound},
    {"io_on_one_rank", Stake::loss, of_waiting, Basis::full_profile, io_on_one_rank},
    {"load_imbalance", Stake::loss, of_waiting, Basis::full_profile, load_imbalance},
    {"lock_wait", Stake::loss, of_idleness, Basis::full_profile, lock_wait},
    {"memory_growing", Stake::risk, {}, Basis::full_profile, memory_growing},
    {"memory_near_limit", Stake::risk, {}, Basis::nothing, memory_near_limit},
    {"node_pressure", Stake::loss, of_pressure, Basis::brief_profile, node_pressure},
    {"page_faults", Stake::loss, of_work, Basis::full_profile, page_faults},
    {"ranks_share_cores", Stake::loss, of_cpu_wait, Basis::brief_profile, ranks_share_cores},
    {"serial_section", Stake::loss, of_idleness, Basis::full_profile, serial_section},
    {"singleton_ranks", Stake::loss, of_work, Basis::nothing, singleton_ranks},
    {"slow_node", Stake::loss, of_slowness, Basis::full_profile, slow_node},
    {"slowing_down", Stake::loss, of_slowing, Basis::full_profile, slowing_down},
    {"steps_in_turn", Stake::loss, of_idleness, Basis::full_profile, steps_in_turn},
    {"too_many_threads", Stake::loss, of_cpu_wait, Basis::brief_profile, too_many_threads},
    {"unoptimized_build", Stake::loss, of_work, Basis::full_profile, unoptimized_build},
    {"waiting_for_cpu", Stake::loss, of_cpu_wait, Basis::brief_profile, waiting_for_cpu},
    {"too_short", Stake::none, {}, Basis::nothing, too_short},
    {"unused_cpus", Stake::loss, of_idleness, Basis::full_profile, unused_cpus},
    {"memory_unused", Stake::request, {}, Basis::nothing, memory_unused},
    {"time_unused", Stake::request, {}, Basis::nothing, time_unused},
};

/// Where the first of a pair is found, it is the reason for the second, whose own advice would be wrong.
constexpr std::pair<Check, Check> explanations[] = {
    {gil_bound, unused_cpus},       {input_starved, unused_cpus},       {lock_wait, unused_cpus},
    {lock_wait, idle_threads},      {steps_in_turn, unused_cpus},       {node_pressure, waiting_for_cpu},
    {node_pressure, memory_unused}, {memory_near_limit, memory_unused}, {steps_in_turn, memory_unused},
};

const FindingKind& kind_of(const Finding& finding) {
  return *std::ranges::find(finding_kinds, finding.id, &FindingKind::id);
}

void drop_explained(std::vector<Finding>& findings) {
  const auto check_of = [](const Finding& finding) { return kind_of(finding).check; };
  for (const auto& [reason, effect] : explanations) {
    const auto explained = std::ranges::find(findings, effect, check_of);
    if (explained != findings.end() && std::ranges::count(findings, reason, check_of) > 0)
      findings.erase(explained);
  }
}

struct JobView {
  const Profile& profile;
  const Thresholds& thresholds;
  std::vector<StepView> steps;
  bool has_enough_samples = false;

  bool has(Basis basis, double wall_us) const {
    if (basis == Basis::nothing) return true;
    const double least_us = basis == Basis::brief_profile ? shortest_step_us / 2 : shortest_step_us;
    return has_enough_samples && wall_us >= least_us;
  }
};

std::optional<Observation> observe(const JobView& job, const FindingKind& kind, JobCheck check) {
  if (!job.has(kind.basis, static_cast<double>(job.profile.job.elapsed_us))) return std::nullopt;
  return check(job.profile, job.thresholds);
}

/// In the words of the step in which it costs most, and with the stakes of all.
std::optional<Observation> observe(const JobView& job, const FindingKind& kind, StepCheck check) {
  std::optional<Observation> worst;
  std::string worst_step;
  size_t count = 0;
  double stake_us = 0;
  for (const StepView& step : job.steps) {
    if (!job.has(kind.basis, step.wall_us)) continue;
    std::optional<Observation> seen = check(step);
    if (!seen) continue;
    ++count;
    stake_us += seen->stake_us;
    if (worst && seen->stake_us <= worst->stake_us) continue;
    worst = std::move(seen);
    worst_step = step.name;
  }
  if (!worst) return std::nullopt;
  worst->stake_us = stake_us;
  if (job.steps.size() == 1) return worst;

  constexpr uint32_t least_loss_percent = 2;
  const auto all_us = static_cast<double>(job.profile.rank_time_us());
  if (kind.stake != Stake::risk && !reaches(stake_us, all_us, least_loss_percent)) return std::nullopt;
  worst->summary += count == 1
                        ? fmt::format(" That is step {}.", worst_step)
                        : fmt::format(" That is step {}, the worst of {}.", worst_step, count_text(count));
  return worst;
}

/// The ranks of a job that dies or hangs wait for its culprit, and that is no fault of their work.
bool is_spoilt_by_its_end(const Profile& profile, const FindingKind& kind) {
  constexpr uint32_t notable_percent = 5;
  const bool is_about_time = kind.stake == Stake::loss && kind.basis != Basis::nothing;
  const auto still_us = static_cast<double>(profile.demise.hung_us);
  const bool stood_still = reaches(still_us, static_cast<double>(profile.job.elapsed_us), notable_percent) ||
                           reaches(static_cast<double>(profile.allocation.paused_core_us),
                                   static_cast<double>(profile.allocation.core_us), notable_percent);
  return is_about_time && (profile.demise.has_died || stood_still);
}

/// No core-second is at stake twice: each finding gets what the greater ones have left of its parts.
void take_stakes_from(CoreAccount left_us, std::vector<Finding>& findings) {
  for (Finding& finding : findings) {
    const double wanted_us = std::exchange(finding.stake_us, 0);
    for (const CorePart part : kind_of(finding).parts) {
      const double taken_us =
          std::clamp(wanted_us - finding.stake_us, 0.0, static_cast<double>(left_us[part]));
      left_us[part] -= std::min(left_us[part], static_cast<uint64_t>(taken_us));
      finding.stake_us += std::floor(taken_us);
    }
  }
}

}  // namespace

std::vector<Finding> find_findings(const Profile& profile, const Thresholds& thresholds) {
  const JobView job{profile, thresholds, view_steps(profile, thresholds), !too_short(profile, thresholds)};
  std::vector<Finding> findings;
  for (const FindingKind& kind : finding_kinds) {
    if (is_spoilt_by_its_end(profile, kind)) continue;
    std::optional<Observation> seen =
        std::visit([&](auto check) { return observe(job, kind, check); }, kind.check);
    if (seen) findings.push_back({std::move(*seen), kind.id, kind.stake});
  }
  drop_explained(findings);
  std::ranges::stable_sort(findings, std::greater(), &Finding::stake_us);
  take_stakes_from(account_of(profile), findings);
  // A risk that could cost more than any loss stays first.
  const auto losses = std::ranges::find(findings, Stake::loss, &Finding::stake);
  std::ranges::stable_sort(losses, findings.end(), std::greater(), &Finding::stake_us);
  std::ranges::stable_partition(findings, [](const Finding& each) { return each.stake != Stake::request; });
  return findings;
}

std::vector<std::string_view> finding_ids() {
  std::vector<std::string_view> ids;
  ids.reserve(std::size(finding_kinds));
  for (const FindingKind& kind : finding_kinds) ids.push_back(kind.id);
  return ids;
}

}  // namespace jobwake
