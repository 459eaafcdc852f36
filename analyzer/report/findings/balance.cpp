// Why some ranks keep the others waiting: they have more work, all the I/O, or a slower node.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

/// Ranks that differ by less than this run the same code.
constexpr double most_difference_in_mix = 0.15;

bool is_work(const CallNode& node) {
  using enum Activity;
  return node.activity == compute || node.activity == io || node.activity == other_blocking ||
         node.activity == cuda;
}

double mean_of(const Ranks& ranks, const auto& measure) {
  double sum = 0;
  for (const RankView* rank : ranks) sum += std::invoke(measure, *rank);
  return sum / static_cast<double>(ranks.size());
}

bool has_less_work(const RankView* a, const RankView* b) { return a->work_us < b->work_us; }

/// Of a rank's wall time, over the mean of all.
double excess_in(const StepView& step, const RankView& rank, Activity activity) {
  const auto wall_us = [&](const RankView& each) { return each.time_in(activity) / each.width; };
  return wall_us(rank) - mean_of(step.all(), wall_us);
}

/// A manager that waits for its workers, or a rank that sleeps, has no work to divide.
bool mostly_sleeps(const StepView& step, const RankView& rank, double excess_us) {
  double asleep_us = 0;
  for (const Activity activity :
       {Activity::other_blocking, Activity::pipe, Activity::socket, Activity::terminal})
    asleep_us += excess_in(step, rank, activity);
  return 2 * asleep_us > excess_us;
}

/// The deepest node that holds a third of the excess, which is given by the nodes' own time.
uint32_t node_with_a_third(const StepView& step, Times excess_us) {
  for (const auto& [node, own_us] : Times(excess_us)) {
    for (uint32_t at = node; at != root_node;) excess_us[at = step.profile.nodes[at].parent] += own_us;
  }
  for (uint32_t at = root_node;;) {
    Times callees;
    for (const uint32_t callee : step.profile.nodes[at].children) {
      if (excess_us.contains(callee)) callees[callee] = excess_us[callee];
    }
    const uint32_t next = heaviest_of(callees);
    if (next == no_location || callees[next] <= 0 || callees[next] * 3 < excess_us[root_node]) return at;
    at = next;
  }
}

/// What `late` ran more than the others.
uint32_t node_with_the_excess(const StepView& step, const Ranks& late) {
  const bool waits_at_gpu = std::ranges::any_of(
      step.ranks, [](const RankView& rank) { return rank.profile->gpu_wait_for_ranks_us > 0; });
  const auto counts = [&](const CallNode& node) {
    return is_work(node) && !(waits_at_gpu && node.activity == Activity::cuda);
  };
  Times excess_us = step.node_times(late, counts);
  for (const auto& [node, mean_us] : step.node_times(step.all(), counts)) excess_us[node] -= mean_us;
  return node_with_a_third(step, std::move(excess_us));
}

/// As in "solve (a.c:3), called from main (a.c:9)".
std::string line_and_caller(const StepView& step, uint32_t id, uint32_t location) {
  const Profile& profile = step.profile;
  const uint32_t function = profile.names.locations[location].function;
  while (id != root_node && profile.names.locations[profile.nodes[id].location].function != function)
    id = profile.nodes[id].parent;
  const CallNode& node = profile.nodes[id];
  const bool has_caller = node.call_site != no_location && !is_startup(profile, profile.nodes[node.parent]);
  return step.words_at(location) +
         (has_caller ? ", called from " + step.words_at(program_line_above(profile, node)) : "");
}

/// The part of their work that two sets of ranks spend in different places.
double difference_in_mix(const StepView& step, const Ranks& some, const Ranks& others) {
  Times shares;
  for (const auto& [ranks, sign] : {std::pair{&some, 1.0}, {&others, -1.0}}) {
    const Times times = step.node_times(*ranks, is_work);
    double sum_us = 0;
    for (const auto& [node, time_us] : times) sum_us += time_us;
    for (const auto& [node, time_us] : times) shares[node] += sign * time_us / sum_us;
  }
  double difference = 0;
  for (const auto& [node, share] : shares) difference += std::abs(share) / 2;
  return difference;
}

/// Another job, or a daemon, takes its CPUs.
std::optional<Observation> contended_node(const StepView& step, const std::map<std::string, Ranks>& nodes) {
  std::vector<std::pair<double, std::string>> shares;
  for (const auto& [name, ranks] : nodes) {
    const double wait_us =
        mean_of(ranks, [](const RankView& rank) { return rank.time_in(Activity::cpu_wait); });
    shares.emplace_back(wait_us / std::max(1.0, mean_of(ranks, &RankView::time_us)), name);
  }
  std::sort(shares.rbegin(), shares.rend());
  const auto& [share, name] = shares[0];
  const Ranks& ranks = nodes.at(name);
  const double threads = mean_of(ranks, &RankView::width) * static_cast<double>(ranks.size());
  if (!reaches(share - shares[1].first, 1, step.thresholds.slow_node_percent) ||
      shares[1].first * 4 > share || threads > 1.2 * step.width / static_cast<double>(nodes.size()))
    return std::nullopt;
  return Observation{
      fmt::format("Node {} is slower than its peers: something else takes its CPUs.", name),
      fmt::format("Run again with --exclusive or --exclude={}, and tell the admins.", name),
      fmt::format(
          "Its ranks were ready to run but had no CPU for {} of the time; on the other {}, for {} at most.",
          percent_text(share, 0), count_of(nodes.size() - 1, "node"), percent_text(shares[1].first, 0)),
      no_location,
      (share - shares[1].first) * step.wall_us * step.width,
      name};
}

/// The wait for ranks that are late in turn, as far as their samples bear it out.
double moving_saving_us(const StepView& step) {
  double lateness_us = 0;
  for (const auto& [node, time_us] : step.in_mpi().lateness_us) lateness_us += time_us;
  // Each sample counts with a weight of about a half, for or against.
  constexpr double least_deviations = 3;
  const double deviation_us =
      std::sqrt(step.mean_work_us() * step.width * step.profile.coverage.period_us()) / 2;
  return lateness_us < least_deviations * deviation_us ? 0
                                                       : std::min(step.in_mpi().moving_wait_us, lateness_us);
}

std::string others_wait_sentence(const StepView& step) {
  const auto waits_at_gpu = [](const RankView& rank) {
    return rank.profile->gpu_wait_for_ranks_us > rank.profile->time_in(Activity::mpi);
  };
  const Activity activity = std::ranges::any_of(step.ranks, waits_at_gpu) ? Activity::cuda : Activity::mpi;
  const uint32_t wait = heaviest_of(step.line_times(step.all(), activity));
  return wait == no_location ? ""
                             : fmt::format(" The others waited {}, longest from {}.",
                                           words_for(activity, step.profile).phrase, step.words_at(wait));
}

/// A function that does much of its work for other callers is not what is uneven.
uint32_t node_or_telling_caller(const Profile& profile, uint32_t id) {
  const CallNode& node = profile.nodes[id];
  if (id == root_node) return id;
  const auto hot = std::ranges::find(
      profile.functions, profile.names.locations[node.location].function,
      [&](const HotFunction& each) { return profile.names.locations[each.location].function; });
  const bool serves_others =
      hot != profile.functions.end() && 2 * hot->total_us.total > 3 * node.total_us.total;
  const bool is_callers_work = 3 * node.total_us.total > 2 * profile.nodes[node.parent].total_us.total;
  return serves_others && is_callers_work ? node.parent : id;
}

Observation moving_imbalance(const StepView& step, double saving_us) {
  const uint32_t id =
      node_or_telling_caller(step.profile, node_with_a_third(step, step.in_mpi().lateness_us));
  const CallNode& blamed = step.profile.nodes[id];
  const uint32_t line = program_line_at(step.profile, blamed, blamed.location);
  const bool has_place = line != no_location && !is_startup(step.profile, blamed) &&
                         !step.profile.function_at(line).module.empty();
  return {.summary = fmt::format(
              "Load imbalance: the ranks take turns at being late{}. Balance would save {}, {} of the time.",
              has_place ? ", in " + line_and_caller(step, id, line) : "", duration_text(saving_us),
              share_text(saving_us, step.wall_us)),
          .next_step = fmt::format(
              "Divide the work{} evenly among the ranks in each step, and not only over the whole run.",
              has_place ? " of " + step.words_at(line) : ""),
          .evidence = "The rank that came last for a call had done more of that just before." +
                      others_wait_sentence(step),
          .location = has_place ? line : no_location,
          .stake_us = saving_us * step.width,
          .cause = "moving",
          .call = id};
}

}  // namespace

std::optional<Observation> slow_node(const StepView& step) {
  constexpr size_t fewest_nodes = 3;

  const std::map<std::string, Ranks> nodes = step.by_node();
  if (nodes.size() < fewest_nodes) return std::nullopt;
  Ranks peers = step.all();
  const std::string name = (*std::ranges::max_element(peers, has_less_work))->profile->node;
  const Ranks& slow = nodes.at(name);
  std::erase_if(peers, [&](const RankView* rank) { return rank->profile->node == name; });
  const double slow_us = mean_of(slow, &RankView::work_us);
  const double usual_us = mean_of(peers, &RankView::work_us);
  const double between_us = (slow_us + usual_us) / 2;
  // A single rank may simply have more work.
  if (slow.size() < 2 || !reaches(slow_us - usual_us, usual_us, step.thresholds.slow_node_percent) ||
      !reaches(slow_us - usual_us, step.wall_us, 2) || slow_us - usual_us < step.noise_us() ||
      (*std::ranges::min_element(slow, has_less_work))->work_us < between_us ||
      (*std::ranges::max_element(peers, has_less_work))->work_us > between_us ||
      difference_in_mix(step, slow, peers) > most_difference_in_mix)
    return contended_node(step, nodes);
  const CallNode& blamed = step.profile.nodes[node_with_the_excess(step, slow)];
  return Observation{
      fmt::format("Node {} is {} slower than its peers at the same code.", name,
                  share_text(slow_us - usual_us, usual_us)),
      fmt::format(
          "Run again with --exclude={}. If that helps, tell the admins; if not, its ranks have more work.",
          name),
      fmt::format("Its {} worked for {} each, and those of the other {} for {}, in the same functions.",
                  count_of(slow.size(), "rank"), duration_text(slow_us), count_of(nodes.size() - 1, "node"),
                  duration_text(usual_us)),
      program_line_at(step.profile, blamed, blamed.location),
      (slow_us - usual_us) * step.width,
      name};
}

std::optional<Observation> io_on_one_rank(const StepView& step) {
  constexpr uint32_t nearly_all_percent = 80;
  const RankView& writer = *std::ranges::max_element(step.ranks, [](const auto& a, const auto& b) {
    return a.time_in(Activity::io) < b.time_in(Activity::io);
  });
  const double io_us = writer.time_in(Activity::io);
  const double delay_us = io_us / writer.width;
  const uint32_t line = heaviest_of(step.line_times({&writer}, Activity::io));
  // If it has no more work than the others, no one waits for it.
  if (step.ranks.size() < 2 || line == no_location ||
      !reaches(io_us, step.time_in(Activity::io), nearly_all_percent) ||
      !reaches(delay_us, step.wall_us, step.thresholds.one_rank_io_percent) ||
      writer.work_us - step.mean_work_us() < delay_us / 4)
    return std::nullopt;
  return Observation{fmt::format("Rank {} does the I/O of all {}, for {} of the time, longest in {}.",
                                 writer.profile->rank, count_of(step.ranks.size(), "rank"),
                                 share_text(delay_us, step.wall_us), step.words_at(line)),
                     "Let all ranks read and write, as with MPI-IO or parallel HDF5, or do it less often.",
                     fmt::format("It has {} of the step's I/O time, {}; it read {} and wrote {}.",
                                 share_text(io_us, step.time_in(Activity::io)), duration_text(io_us),
                                 bytes_text(static_cast<double>(writer.profile->read_bytes())),
                                 bytes_text(static_cast<double>(writer.profile->written_bytes()))),
                     line, delay_us * (step.width - writer.width)};
}

std::optional<Observation> load_imbalance(const StepView& step) {
  const Ranks late = step.late_ranks();
  const RankView& latest = **std::ranges::max_element(late, has_less_work);
  const double saving_us = latest.work_us - step.mean_work_us();
  // Time without a CPU would hide it on a crowded node.
  const double run_us = step.wall_us - step.time_in(Activity::cpu_wait) / step.width;
  if (const double moving_us = moving_saving_us(step);
      moving_us > saving_us && reaches(saving_us + moving_us, run_us, step.thresholds.imbalance_percent))
    return moving_imbalance(step, saving_us + moving_us);
  if (!reaches(saving_us, run_us, step.thresholds.imbalance_percent) || saving_us < step.noise_us())
    return std::nullopt;
  if (slow_node(step) || mostly_sleeps(step, latest, saving_us)) return std::nullopt;
  const uint32_t id = node_with_the_excess(step, late);
  const CallNode& blamed = step.profile.nodes[id];
  const uint32_t line = program_line_at(step.profile, blamed, blamed.location);
  if (blamed.activity == Activity::io && io_on_one_rank(step)) return std::nullopt;

  const bool is_seen = 2 * excess_in(step, latest, Activity::unsampled) < saving_us;
  const bool has_place = is_seen && line != no_location && !is_startup(step.profile, blamed) &&
                         !step.profile.function_at(line).module.empty();
  std::string evidence =
      fmt::format("Rank {} on {} worked for {}, and the mean rank for {}.", latest.profile->rank,
                  latest.profile->node, duration_text(latest.work_us), duration_text(step.mean_work_us()));
  evidence += others_wait_sentence(step);
  const bool alone = late.size() == 1 && step.by_node().at(latest.profile->node).size() == 1 &&
                     difference_in_mix(step, late, step.all()) < most_difference_in_mix / 2;
  return Observation{
      .summary = fmt::format(
          "Load imbalance: {} took longer than the rest{}. Balance would save {}, {} of the time.",
          rank_words(late), has_place ? ", in " + line_and_caller(step, id, line) : "",
          duration_text(saving_us), share_text(saving_us, step.wall_us)),
      .next_step = fmt::format(
          "Divide the work{} evenly among the ranks.{}", has_place ? " of " + step.words_at(line) : "",
          alone ? fmt::format(" If it already is, node {} is slow.", latest.profile->node) : ""),
      .evidence = evidence,
      .location = has_place ? line : no_location,
      .stake_us = saving_us * step.width,
      .call = id};
}

}  // namespace jobwake
