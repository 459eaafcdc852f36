// Python's threads that take turns, and a training loop that waits for its input.

#include <fmt/format.h>

#include <cmath>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

/// What the code that makes the batches does, without its wait for more to do.
struct Loading {
  Times spots_us;
  double io_us = 0;
};

Loading loading_in(const Profile& profile, const HoldupTimes& times) {
  Loading loading{times.running_us};
  for (const auto& [spot, time_us] : times.blocked_us) {
    // A worker waits for its next task in no function of the user's, but under the line that forked it.
    for (uint32_t id = profile.spots[spot].node; profile.nodes[id].holdup != Holdup::none;
         id = profile.nodes[id].parent) {
      const bool is_loading = profile.nodes[id].activity == Activity::io ||
                              profile.function_at(profile.nodes[id].location).maker == Maker::user;
      if (is_loading) loading.spots_us[spot] = time_us;
      if (profile.function_at(profile.nodes[id].location).holdup == Holdup::loader_worker) break;
    }
  }
  for (const auto& [spot, time_us] : loading.spots_us) {
    if (profile.nodes[profile.spots[spot].node].activity == Activity::io) loading.io_us += time_us;
  }
  return loading;
}

/// The program's line that asks the loader for a batch.
uint32_t asking_line(const Profile& profile, const Times& spots_us) {
  Times lines_us;
  for (const auto& [spot, time_us] : spots_us) {
    uint32_t id = profile.spots[spot].node;
    while (profile.nodes[profile.nodes[id].parent].holdup != Holdup::none) id = profile.nodes[id].parent;
    lines_us[program_line_above(profile, profile.nodes[id])] += time_us;
  }
  return heaviest_of(lines_us);
}

}  // namespace

std::optional<Observation> gil_bound(const StepView& step) {
  const HoldupTimes& waits = step.holdup(Holdup::gil);
  const double wait_us = sum_of(waits.blocked_us);
  const uint32_t line = heaviest_of(by_program_line(step.profile, waits.blocked_us));
  if (!reaches(wait_us, step.time_us + waits.idle_us, step.thresholds.gil_percent) || line == no_location)
    return std::nullopt;
  const double rank_wait_us = wait_us / static_cast<double>(step.ranks.size());
  const auto threads = static_cast<uint32_t>(std::ceil(rank_wait_us / step.wall_us)) + 1;
  const bool has_cpus = step.profile.job.job_id == 0 || step.cpus_per_rank() >= threads;
  return Observation{
      .summary = fmt::format(
          "Python's threads take turns: {} of the time goes to waiting for the GIL, longest in {}.",
          share_text(wait_us, step.time_us + waits.idle_us), step.words_at(line)),
      .next_step = fmt::format(
          "Run {} in processes instead of threads, as with ProcessPoolExecutor{}.", step.words_at(line),
          has_cpus ? "" : fmt::format(", and ask for CPUs for them with --cpus-per-task={}", threads)),
      .evidence = fmt::format(
          "Only one thread of a process runs Python at a time. A rank's others waited for {} in all.",
          duration_text(rank_wait_us)),
      .location = line,
      .stake_us = wait_us};
}

std::optional<Observation> input_starved(const StepView& step) {
  const Profile& profile = step.profile;
  const HoldupTimes& in_loader = step.holdup(Holdup::loader);
  Times waits_us = in_loader.running_us;
  add_times(waits_us, in_loader.blocked_us);
  const auto rank_count = static_cast<double>(step.ranks.size());
  const double wait_us = sum_of(waits_us) / rank_count;
  if (!reaches(wait_us, step.wall_us, step.thresholds.input_percent)) return std::nullopt;

  const uint32_t workers = step.costs().loader_workers;
  const Loading loading = loading_in(profile, workers == 0 ? in_loader : step.holdup(Holdup::loader_worker));
  const uint32_t work_line = heaviest_of(by_program_line(profile, loading.spots_us));
  const uint32_t line = asking_line(profile, waits_us);
  if (work_line == no_location || line == no_location) return std::nullopt;

  // The loop needs no CPU of its own while it waits.
  const uint32_t cpus = step.cpus_per_rank();
  const uint32_t loaders = std::max(1U, workers);
  const bool has_free_cpus = cpus > loaders;
  const uint32_t advised = has_free_cpus ? cpus : 2 * loaders;
  const double saving_us = wait_us * (1 - ratio(loaders, advised));
  const bool mostly_reads = reaches(loading.io_us, sum_of(loading.spots_us), 50);
  const std::string work =
      fmt::format("{} {}", mostly_reads ? "read files, in" : "ran", step.words_at(work_line));
  return Observation{
      .summary = fmt::format("Starved of input: {} waits for its next batch for {} of the time.",
                             step.words_at(line), share_text(wait_us, step.wall_us)),
      .next_step = has_free_cpus || profile.job.job_id == 0
                       ? fmt::format("Use more workers, with DataLoader(num_workers={}), or make {} faster.",
                                     advised, step.words_at(work_line))
                       : fmt::format("Use more workers, with DataLoader(num_workers={0}) and "
                                     "--cpus-per-task={0}, or make {1} faster.",
                                     advised, step.words_at(work_line)),
      .evidence = fmt::format(
          "{} {}. {} would save up to {}.",
          workers == 0 ? "The DataLoader has no workers, so the loop itself"
                       : fmt::format("Meanwhile the DataLoader's {} mostly", count_of(workers, "worker")),
          work, count_of(advised, "worker"), duration_text(saving_us)),
      .location = line,
      .stake_us = saving_us * rank_count * cpus};
}

}  // namespace jobwake
