// A loop whose passes take ever longer.
//
// Samples do not count passes. But if one part of a loop grows, the share of its other parts falls in step
// with the rate of the passes. A rank's collective calls and writes give that rate too, where it makes any.

#include <fmt/format.h>

#include <numeric>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "analyzer/report/findings/steady_fall.hpp"
#include "analyzer/symbols/short_name.hpp"

namespace jobwake {
namespace {

/// A value for each epoch.
using Series = std::vector<double>;

double total_of(const Series& series) { return std::accumulate(series.begin(), series.end(), 0.0); }

/// That is no work of a pass. A manager or a parent waits while its workers run, under the same caller, so
/// its share would rise whenever they get less of the CPUs.
bool waits_for_others(const Profile& profile, const Spot& spot) {
  const CallNode& node = profile.nodes[spot.node];
  switch (node.activity) {
    case Activity::mpi:
    case Activity::openmp_wait: return true;
    case Activity::other_blocking:
    case Activity::pipe:
    case Activity::socket: return node.total_us.min == 0 || spot.idle_us > spot.other_us;
    default: return false;
  }
}

class LoopCourse {
 public:
  LoopCourse(const StepView& step, std::span<const StepEpoch> epochs)
      : step_(step), epochs_(epochs), all_us_(epochs.size()) {
    for (size_t i = 0; i < epochs.size(); ++i) {
      for (const auto& [id, time_us] : epochs[i].time_us) {
        const Spot& spot = step.profile.spots[id];
        if (!waits_for_others(step.profile, spot)) add(spot.node, i, time_us);
      }
    }
  }

  /// By the rate of the passes, in any unit.
  struct Slowdown {
    uint32_t loop = root_node;
    uint32_t growing = root_node;
    Ends shares;  ///< Of the growing part in the loop's time.
    Series rates;
    double loop_us = 0;
  };

  /// The deepest.
  std::optional<Slowdown> by_shares() const {
    std::optional<Slowdown> found;
    for (const auto& [loop, parts] : parts_by_loop_) {
      for (const auto& [id, time_us] : parts) {
        if (std::optional<Slowdown> slowdown = by_share_of(loop, id)) found = std::move(slowdown);
      }
    }
    return found;
  }

  /// For a loop with a single function. A program of many may well do more between its calls in a later
  /// phase.
  std::optional<Slowdown> by_collective_calls() const {
    const Series rates = rates_of(&StepEpoch::collective_calls);
    if (!is_steady_pace(rates) || !falls_enough(rates) || !falls_gradually(rates)) return std::nullopt;
    for (const auto& [id, parts] : parts_by_loop_) {
      const Ends shares = parts.contains(id) ? ends_of(divided(parts.at(id), all_us_)) : Ends();
      if (shares.first > 0.6 && shares.last > 0.8 && is_own(id))
        return Slowdown{step_.profile.nodes[id].parent, id, {}, rates, total_of(all_us_)};
    }
    return std::nullopt;
  }

  bool has_pace() const {
    return is_steady_pace(rates_of(&StepEpoch::collective_calls)) ||
           is_steady_pace(rates_of(&StepEpoch::write_calls));
  }
  double all_us() const { return total_of(all_us_); }

 private:
  void add(uint32_t node, size_t epoch, double time_us) {
    const std::vector<CallNode>& nodes = step_.profile.nodes;
    all_us_[epoch] += time_us;
    for (uint32_t part = node, loop = node; loop != root_node; part = loop, loop = nodes[loop].parent) {
      Series& series = parts_by_loop_[loop][part];
      series.resize(epochs_.size());
      series[epoch] += time_us;
    }
  }

  static Series divided(Series parts, const Series& wholes) {
    for (size_t i = 0; i < parts.size(); ++i) parts[i] /= std::max(wholes[i], 1.0);
    return parts;
  }

  static bool is_there_throughout(const Series& time_us) {
    const std::span<const double> all(time_us);
    const auto has_time = [](double each) { return each > 0; };
    const size_t third = all.size() / 3;
    return std::ranges::any_of(all.first(third), has_time) &&
           std::ranges::any_of(all.subspan(third, all.size() - 2 * third), has_time) &&
           std::ranges::any_of(all.last(third), has_time);
  }

  bool is_own(uint32_t node) const {
    const uint32_t location = step_.profile.nodes[node].location;
    return step_.profile.names.is_of_program(location) &&
           step_.profile.function_at(location).maker == Maker::user;
  }

  Series rates_of(double StepEpoch::*count) const {
    Series rates;
    for (const StepEpoch& epoch : epochs_) rates.push_back(epoch.*count);
    return rates;
  }

  static bool is_steady_pace(const Series& rates) { return std::ranges::min(rates) >= 2; }

  bool falls_enough(const Series& rates) const {
    const Ends ends = ends_of(rates);
    return ends.last > 0 && reaches(ends.first - ends.last, ends.last, step_.thresholds.slowdown_percent);
  }

  /// Then the other parts have become faster, as a solver does that converges.
  bool keeps_its_pace() const {
    const auto falls = [&](double StepEpoch::*count) {
      const Series rates = rates_of(count);
      return is_steady_pace(rates) && ends_of(rates).last < 0.85 * ends_of(rates).first;
    };
    return has_pace() && !falls(&StepEpoch::collective_calls) && !falls(&StepEpoch::write_calls);
  }

  std::optional<Slowdown> by_share_of(uint32_t loop, uint32_t growing) const {
    constexpr double least_deviations = 4;
    const std::map<uint32_t, Series>& parts = parts_by_loop_.at(loop);
    const Series& growing_us = parts.at(growing);
    if (!is_own(loop) || ends_of(divided(growing_us, all_us_)).last < 0.3 || !is_there_throughout(growing_us))
      return std::nullopt;
    // What sets the loop up, or follows it, is no part of it.
    Series rest(epochs_.size());
    Series whole = growing_us;
    for (const auto& [id, time_us] : parts) {
      if (id == growing || !is_there_throughout(time_us)) continue;
      for (size_t i = 0; i < rest.size(); ++i) {
        rest[i] += time_us[i];
        whole[i] += time_us[i];
      }
    }
    const Series rates = divided(rest, whole);
    const Series period_us(epochs_.size(), step_.profile.coverage.period_us());
    if (std::ranges::min(whole) <= 0 || !falls_enough(rates) || !falls_gradually(rates) || keeps_its_pace() ||
        deviations_of_fall(divided(rest, period_us), divided(whole, period_us)) < least_deviations)
      return std::nullopt;
    return Slowdown{loop, growing, ends_of(divided(growing_us, whole)), rates, total_of(whole)};
  }

  const StepView& step_;
  std::span<const StepEpoch> epochs_;
  Series all_us_;
  std::map<uint32_t, std::map<uint32_t, Series>>
      parts_by_loop_;  ///< A function's own code is under its own id.
};

Observation describe_slowdown(const StepView& step, const LoopCourse& course,
                              const LoopCourse::Slowdown& found) {
  const Profile& profile = step.profile;
  const CallNode& node = profile.nodes[found.growing];
  const uint32_t line = program_line_at(profile, node, node.location);
  const Ends rates = ends_of(found.rates);
  const double mean_rate = total_of(found.rates) / static_cast<double>(found.rates.size());
  const double saved_share = std::max(0.0, 1 - mean_rate / rates.first) * found.loop_us / course.all_us();
  const bool has_loop = found.loop != root_node && !is_startup(profile, profile.nodes[found.loop]);
  const std::string loop = short_function_name(
      profile.function_at(profile.nodes[has_loop ? found.loop : found.growing].location).name);
  const std::string evidence =
      found.shares.last == 0
          ? std::string(
                "The ranks make ever fewer collective calls in a second, and run the same code between them.")
          : fmt::format(
                "Its share of the loop rose steadily from {} to {}.{}", percent_text(found.shares.first, 0),
                percent_text(found.shares.last, 0),
                course.has_pace() ? "" : " This assumes that its other parts do the same in each pass.");
  return {.summary = fmt::format("Slowing down: {} takes ever longer. By the end, a pass of the loop in {} "
                                 "takes {:.1f} times as long as in the first quarter.",
                                 step.words_at(line), loop, rates.first / rates.last),
          .next_step = fmt::format("Find what grows in {}, such as a list that it searches or the iterations "
                                   "that it needs, and bound that.",
                                   step.words_at(line)),
          .evidence = evidence + fmt::format(" The first quarter's pace would save {}.",
                                             duration_text(saved_share * step.wall_us)),
          .location = line,
          .stake_us = saved_share * step.time_us,
          .call = found.growing};
}

}  // namespace

std::optional<Observation> slowing_down(const StepView& step) {
  constexpr size_t fewest_epochs = 6;
  const std::vector<StepEpoch>& all = step.costs().epochs;
  if (all.size() < fewest_epochs) return std::nullopt;
  // The loop may begin only after MPI_Init, imports or the reading of input.
  for (size_t first = 0; first <= all.size() / 3 && all.size() - first >= fewest_epochs; ++first) {
    const LoopCourse course(step, std::span(all).subspan(first));
    std::optional<LoopCourse::Slowdown> found = course.by_shares();
    if (!found) found = course.by_collective_calls();
    if (found) return describe_slowdown(step, course, *found);
  }
  return std::nullopt;
}

}  // namespace jobwake
