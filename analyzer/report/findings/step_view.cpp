#include "analyzer/report/findings/step_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

RankView view_rank(const RankProfile& rank) {
  return {&rank, static_cast<double>(rank.time_us()), rank.width(), rank.work_us()};
}

}  // namespace

std::vector<StepView> view_steps(const Profile& profile, const Thresholds& thresholds) {
  std::vector<StepView> steps;
  for (const RankProfile& rank : profile.ranks) {
    const std::string name = rank.step_name();
    if (steps.empty() || steps.back().name != name) steps.push_back({profile, thresholds, name});
    StepView& step = steps.back();
    const RankView& view = step.ranks.emplace_back(view_rank(rank));
    step.wall_us = std::max(step.wall_us, static_cast<double>(rank.wall_us));
    step.time_us += view.time_us;
    step.width += view.width;
  }
  return steps;
}

double StepView::time_in(Activity activity) const {
  double sum_us = 0;
  for (const RankView& rank : ranks) sum_us += rank.time_in(activity);
  return sum_us;
}

const StepInMpi& StepView::in_mpi() const {
  static const StepInMpi unrecorded;
  const auto found = profile.mpi.steps.find(name);
  return found == profile.mpi.steps.end() ? unrecorded : found->second;
}

const StepCosts& StepView::costs() const {
  static const StepCosts unrecorded;
  const auto found = profile.costs.find(name);
  return found == profile.costs.end() ? unrecorded : found->second;
}

const HoldupTimes& StepView::holdup(Holdup kind) const {
  static const HoldupTimes none;
  const auto found = costs().holdups.find(kind);
  return found == costs().holdups.end() ? none : found->second;
}

uint32_t StepView::cpus_per_rank() const {
  const RankProfile& first = *ranks.front().profile;
  const auto neighbours = std::ranges::count(
      ranks, first.node, [](const RankView& rank) -> const std::string& { return rank.profile->node; });
  return std::max(1U, first.node_cpus / static_cast<uint32_t>(neighbours));
}

std::string StepView::words_at(uint32_t location) const {
  const Function& function = profile.function_at(location);
  const bool is_nameless = function.is_unnamed() && line_text(profile.names, location).empty();
  return is_nameless ? std::string(base_name(function.module)) : function_and_line(profile.names, location);
}

Ranks StepView::all() const {
  Ranks every;
  every.reserve(ranks.size());
  for (const RankView& rank : ranks) every.push_back(&rank);
  return every;
}

std::map<std::string, Ranks> StepView::by_node() const {
  std::map<std::string, Ranks> nodes;
  for (const RankView& rank : ranks) nodes[rank.profile->node].push_back(&rank);
  return nodes;
}

double StepView::mean_work_us() const {
  double sum_us = 0;
  for (const RankView& rank : ranks) sum_us += rank.work_us;
  return sum_us / static_cast<double>(ranks.size());
}

double StepView::noise_us() const {
  // Each sample is in MPI or not, and the highest of n such sums lies about sqrt(2 ln n) deviations out.
  const double period_us = profile.coverage.period_us();
  const double mpi_share = std::min(0.5, time_in(Activity::mpi) / std::max(time_us, 1.0));
  return std::sqrt(wall_us * period_us * mpi_share * (1 - mpi_share)) *
         (std::sqrt(2 * std::log(static_cast<double>(ranks.size()))) + 1.5);
}

Ranks StepView::late_ranks() const {
  double most_us = 0;
  for (const RankView& rank : ranks) most_us = std::max(most_us, rank.work_us);
  const double least_us = std::min(most_us, (most_us + mean_work_us()) / 2);
  Ranks late = all();
  std::erase_if(late, [&](const RankView* rank) { return rank->work_us < least_us; });
  return late;
}

Times StepView::node_times(const Ranks& chosen, const std::function<bool(const CallNode&)>& wanted) const {
  Times times;
  for (const RankView* rank : chosen) {
    for (const NodeTime& each : rank->profile->heaviest_nodes) {
      if (wanted(profile.nodes[each.node]))
        times[each.node] += static_cast<double>(each.time_us) / static_cast<double>(chosen.size());
    }
  }
  return times;
}

Times StepView::line_times(const Ranks& chosen, Activity activity) const {
  Times times;
  for (const auto& [id, node_us] :
       node_times(chosen, [&](const CallNode& node) { return node.activity == activity; })) {
    const CallNode& node = profile.nodes[id];
    times[program_line_at(profile, node, node.location)] += node_us;
  }
  return times;
}

std::string rank_words(const Ranks& ranks) {
  constexpr size_t most_bytes = 40;
  std::vector<uint32_t> numbers;
  numbers.reserve(ranks.size());
  for (const RankView* rank : ranks) numbers.push_back(rank->profile->rank);
  const std::string list = format_ranges(numbers);
  if (list.size() <= most_bytes) return (ranks.size() == 1 ? "rank " : "ranks ") + list;
  return fmt::format("{} ({},...)", count_of(ranks.size(), "rank"),
                     list.substr(0, list.rfind(',', most_bytes)));
}

}  // namespace jobwake
