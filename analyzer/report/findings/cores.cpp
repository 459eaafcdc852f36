// Too many threads for the CPUs, or too few.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "analyzer/account/programs.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

/// The ranks of one node that have the same binding.
struct Crowd {
  Ranks ranks;
  double threads = 0;  ///< That wanted a CPU, on average.
  double wait_us = 0;

  const RankProfile& first() const { return *ranks.front()->profile; }
  double cpus() const { return static_cast<double>(first().cpus.size()); }
};

/// Those with more threads than CPUs.
std::vector<Crowd> crowds_of(const StepView& step) {
  constexpr double least_threads_per_cpu = 1.2;
  std::map<std::pair<std::string, std::vector<uint32_t>>, Crowd> by_binding;
  for (const RankView& rank : step.ranks) {
    const RankProfile& each = *rank.profile;
    Crowd& crowd = by_binding[{each.node, each.cpus}];
    crowd.ranks.push_back(&rank);
    crowd.threads += static_cast<double>(each.times.running_us + each.times.waiting_us) / step.wall_us;
    crowd.wait_us += rank.time_in(Activity::cpu_wait);
  }
  std::vector<Crowd> crowds;
  for (const auto& [binding, crowd] : by_binding) {
    if (crowd.cpus() > 0 && crowd.threads >= crowd.cpus() * least_threads_per_cpu) crowds.push_back(crowd);
  }
  return crowds;
}

std::optional<Crowd> worst_crowd(const StepView& step) {
  const std::vector<Crowd> crowds = crowds_of(step);
  return crowds.empty() ? std::nullopt
                        : std::optional(*std::ranges::max_element(crowds, {}, &Crowd::wait_us));
}

/// One crowded core holds up a whole job that keeps in step.
std::optional<Crowd> notable_crowd(const StepView& step) {
  std::optional<Crowd> crowd = worst_crowd(step);
  if (crowd && reaches(crowd->wait_us, crowd->threads * step.wall_us, step.thresholds.cpu_wait_percent))
    return crowd;
  return std::nullopt;
}

/// Its ranks outnumber their CPUs, though the step has others on that node.
bool is_badly_bound(const Crowd& crowd) {
  const RankProfile& first = crowd.first();
  return crowd.ranks.size() > first.cpus.size() && first.cpus.size() < first.node_cpus;
}

double wait_of_crowds(const StepView& step, bool badly_bound) {
  double wait_us = 0;
  for (const Crowd& crowd : crowds_of(step))
    wait_us += is_badly_bound(crowd) == badly_bound ? crowd.wait_us : 0;
  return wait_us;
}

std::string cpu_words(const RankProfile& rank) {
  return fmt::format("{} {} of {}", rank.cpus.size() == 1 ? "CPU" : "CPUs", format_ranges(rank.cpus),
                     rank.node);
}

std::string cpu_wait_sentence(const StepView& step) {
  return fmt::format("Threads were ready to run but had no CPU for {} of the time.",
                     share_text(step.time_in(Activity::cpu_wait), step.time_us));
}

/// The other stages wake together and wait for each other, which costs nothing while the slowest has its CPU.
bool has_pipeline_at_full_speed(const StepView& step) {
  const ProgramUse* stage = slowest_stage(step.profile.programs);
  return stage &&
         reaches(static_cast<double>(stage->cpu_us), step.wall_us * static_cast<double>(step.ranks.size()),
                 100 - step.thresholds.cpu_wait_percent);
}

std::string origin_sentence(const ThreadOrigin& origin) {
  if (origin.name.empty()) return "";
  if (origin.kind == ThreadOrigin::Kind::processes)
    return fmt::format(" They are processes of {}.", origin.name);
  if (origin.kind == ThreadOrigin::Kind::own_code || !origin.has_known_variables)
    return fmt::format(" {} started them.", origin.name);
  return fmt::format(" {} started them, with {}{}.", origin.name, origin.variable,
                     origin.value ? fmt::format("={}", *origin.value) : " not set");
}

std::string advice_on_threads(const ThreadOrigin& origin, size_t count) {
  if (origin.kind == ThreadOrigin::Kind::processes)
    return fmt::format("Run no more than {} of them at a time in each rank", count);
  if (origin.variable.empty())
    return fmt::format("Have the program start no more than {}", count_of(count, "busy thread"));
  if (origin.value && *origin.value <= count)
    return fmt::format(
        "The program overrides {}, or runs several teams at once. Have it start no more than {}",
        origin.variable, count_of(count, "busy thread"));
  return fmt::format("Set {}={}", origin.variable, count);
}

}  // namespace

std::optional<Observation> waiting_for_cpu(const StepView& step) {
  const double wait_us = step.time_in(Activity::cpu_wait);
  if (!reaches(wait_us, step.time_us, step.thresholds.cpu_wait_percent) || notable_crowd(step) ||
      has_pipeline_at_full_speed(step))
    return std::nullopt;
  return Observation{
      .summary = cpu_wait_sentence(step),
      .next_step = "Ask for whole nodes with --exclusive, or for more CPUs.",
      .evidence = "Their bindings have room for them, so other processes or a CPU quota took the time.",
      .stake_us = wait_us};
}

std::optional<Observation> ranks_share_cores(const StepView& step) {
  const std::optional<Crowd> crowd = notable_crowd(step);
  if (!crowd || !is_badly_bound(*crowd)) return std::nullopt;
  const RankProfile& first = crowd->first();
  return Observation{
      .summary =
          fmt::format("Bad binding: {} are all bound to {}.", rank_words(crowd->ranks), cpu_words(first)),
      .next_step =
          "Give each rank its own core: use srun --cpu-bind=cores, and remove any taskset, numactl "
          "or OMP_PLACES that overrides it.",
      .evidence =
          fmt::format("{} The step has {} there.", cpu_wait_sentence(step), count_of(first.node_cpus, "CPU")),
      .stake_us = wait_of_crowds(step, true)};
}

std::optional<Observation> too_many_threads(const StepView& step) {
  const std::optional<Crowd> crowd = notable_crowd(step);
  if (!crowd || is_badly_bound(*crowd)) return std::nullopt;
  // Helper threads add a little to the busy ones.
  constexpr double helpers_share = 0.2;
  const auto threads = static_cast<uint64_t>(std::ceil(crowd->threads - helpers_share));
  const size_t ranks = crowd->ranks.size();
  const size_t cpus = crowd->first().cpus.size();
  const std::map<ThreadOrigin, double>& origins = step.costs().thread_origins_us;
  const auto most = std::ranges::max_element(origins, {}, [](const auto& each) { return each.second; });
  const ThreadOrigin origin = most == origins.end() ? ThreadOrigin() : most->first;
  Observation seen{
      .summary = fmt::format("More threads than cores: {} of {} shared {}.", count_of(threads, "busy thread"),
                             rank_words(crowd->ranks), cpu_words(crowd->first())),
      .next_step = "Run fewer ranks on each node, or ask for more CPUs.",
      .evidence = cpu_wait_sentence(step),
      .stake_us = wait_of_crowds(step, false)};
  if (ranks > cpus) return seen;
  seen.summary += origin_sentence(origin);
  seen.next_step = fmt::format("{}, or give each rank more CPUs with srun --cpus-per-task={}.",
                               advice_on_threads(origin, cpus / ranks), (threads + ranks - 1) / ranks);
  return seen;
}

std::optional<Observation> unused_cpus(const Profile& profile, const Thresholds& thresholds) {
  const Allocation& given = profile.allocation;
  const auto unused = static_cast<double>(given.unused_cpus);
  // Steps and ranks that were not recorded may have used them.
  if (profile.job.job_id == 0 || !given.is_wholly_seen ||
      profile.coverage.ranks_recorded < profile.coverage.ranks_expected ||
      !reaches(unused, static_cast<double>(given.cpus), thresholds.unused_cpus_percent))
    return std::nullopt;
  return Observation{
      fmt::format("Nothing used {} of the job's {}.", count_text(given.unused_cpus),
                  count_of(given.cpus, "CPU")),
      given.unused_nodes.empty()
          ? "Ask for fewer CPUs, or start as many threads (OMP_NUM_THREADS) or ranks as there are."
          : "Start the program with srun on all nodes, or ask for fewer.",
      fmt::format("Its CPU time is {} of its core time.{}",
                  percent_text(ratio(profile.cpu_us, given.core_us), 0),
                  given.unused_nodes.empty() ? "" : " Nothing ran on " + given.unused_nodes + "."),
      no_location, static_cast<double>(given.core_us) * unused / static_cast<double>(given.cpus)};
}

}  // namespace jobwake
