// What to ask Slurm for next time, for the job and for its steps.

#include <fmt/format.h>

#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

uint64_t rounded_up(uint64_t amount, uint64_t unit) { return (amount + unit - 1) / unit * unit; }

uint64_t with_margin(uint64_t amount, uint32_t percent) {
  return amount + rounded_up(amount, 100) / 100 * percent;
}

/// A round number. It has room for the collector, for Slurm's own processes and for some cached files.
uint64_t advised_mib(uint64_t needed_bytes, const Thresholds& thresholds) {
  constexpr uint64_t overhead_mib = 100;
  const uint64_t mib = with_margin((needed_bytes >> 20) + 1, thresholds.memory_margin_percent) + overhead_mib;
  return rounded_up(mib, mib > 2048 ? 1024 : 100);
}

std::string memory_operand(uint64_t mib) {
  return mib % 1024 == 0 ? fmt::format("{}G", mib / 1024) : fmt::format("{}M", mib);
}

std::string time_operand(uint64_t seconds) {
  const uint64_t minutes = seconds / 60;
  const std::string clock = fmt::format("{:02}:{:02}:00", minutes / 60 % 24, minutes % 60);
  return minutes < uint64_t{24} * 60 ? clock : fmt::format("{}-{}", minutes / 60 / 24, clock);
}

/// A job that failed or was cut short has not shown what it needs.
bool has_shown_its_needs(const Profile& profile) {
  return profile.request.is_whole && profile.job.fate.is_untroubled();
}

std::string line_to_paste(const Profile& profile, const std::string& option) {
  return profile.request.is_batch ? "#SBATCH " + option : option;
}

std::string subject_of(const Profile& profile) {
  return profile.array_tasks.empty() ? "The job" : "The array's worst task";
}

bool saves_enough(uint64_t advised, uint64_t asked, uint64_t least, const Thresholds& thresholds) {
  return asked >= advised + least && reaches(static_cast<double>(asked - advised), static_cast<double>(asked),
                                             thresholds.unused_request_percent);
}

}  // namespace

std::optional<Observation> memory_unused(const Profile& profile, const Thresholds& thresholds) {
  constexpr uint64_t least_saving_mib = 512;
  const Request& request = profile.request;
  const uint64_t mib = advised_mib(request.needed_memory_bytes, thresholds);
  if (!has_shown_its_needs(profile) || request.needed_memory_bytes == 0 ||
      !saves_enough(mib, request.memory_bytes >> 20, least_saving_mib, thresholds))
    return std::nullopt;
  return Observation{
      .summary = fmt::format("{} needed at most {} of its {} of memory for each {}.", subject_of(profile),
                             bytes_text(static_cast<double>(request.needed_memory_bytes)),
                             bytes_text(static_cast<double>(request.memory_bytes)),
                             request.is_memory_per_cpu ? "CPU" : "node"),
      .next_step = line_to_paste(
          profile,
          fmt::format("--mem{}={}", request.is_memory_per_cpu ? "-per-cpu" : "", memory_operand(mib))),
      .evidence =
          fmt::format("The new request leaves a margin of {}% or more.", thresholds.memory_margin_percent)};
}

std::optional<Observation> time_unused(const Profile& profile, const Thresholds& thresholds) {
  constexpr uint64_t minute_s = 60;
  constexpr uint64_t hour_s = 3600;
  // Slurm gives a job without a limit an end in a year.
  constexpr uint64_t unlimited_s = hour_s * 24 * 364;
  const Request& request = profile.request;
  const uint64_t limit_s = request.time_limit_s.value_or(0);
  // A start can be slow by minutes, whatever the job's length.
  const uint64_t least_s = with_margin(request.needed_time_s, thresholds.time_margin_percent) + 5 * minute_s;
  const uint64_t advised_s = rounded_up(least_s, least_s > 4 * hour_s ? hour_s : 10 * minute_s);
  if (!has_shown_its_needs(profile) || limit_s >= unlimited_s ||
      !saves_enough(advised_s, limit_s, 30 * minute_s, thresholds))
    return std::nullopt;
  return Observation{.summary = fmt::format("{} needed {} of its time limit of {}.", subject_of(profile),
                                            duration_text(static_cast<double>(request.needed_time_s) * 1e6),
                                            duration_text(static_cast<double>(limit_s) * 1e6)),
                     .next_step = line_to_paste(profile, "--time=" + time_operand(advised_s)),
                     .evidence = fmt::format("The new request leaves a margin of {}% or more.",
                                             thresholds.time_margin_percent)};
}

std::optional<Observation> steps_in_turn(const Profile& profile, const Thresholds& thresholds) {
  const QueuedSteps& queued = profile.queued_steps;
  const Allocation& given = profile.allocation;
  const double wait_us = static_cast<double>(queued.waited_us) /
                         static_cast<double>(std::max<size_t>(1, profile.array_tasks.size()));
  const double run_us = ratio(given.core_us, given.cpus);
  // Where the steps fill the allocation, the rest are meant to wait.
  if (!reaches(wait_us, run_us, thresholds.queued_steps_percent) || 2 * given.unused_cpus < given.cpus ||
      !(queued.step_takes_all_cpus || queued.step_takes_all_memory))
    return std::nullopt;
  const uint64_t step_mib = advised_mib(queued.step_memory_bytes, thresholds);
  const std::string memory =
      has_shown_its_needs(profile) ? "--mem=" + memory_operand(step_mib) : "a --mem of its own";
  const bool lacks_memory = queued.step_takes_all_memory && 2 * step_mib > queued.node_memory_bytes >> 20;
  const bool takes_both = queued.step_takes_all_cpus && queued.step_takes_all_memory;
  const std::string options =
      queued.step_takes_all_cpus
          ? fmt::format("Give each srun --exact{}, and not --whole.", takes_both ? " and " + memory : "")
          : fmt::format("Give each srun only the memory that it needs, with {}.", memory);
  const double side_by_side =
      std::min(ratio(queued.most_sruns, queued.most_steps),
               ratio(given.cpus, std::max<uint64_t>(1, given.cpus - given.unused_cpus)));
  return Observation{
      .summary = fmt::format("The steps ran in turn: the script started {} at once, but {} at a time ran, "
                             "since a step took all {} of its node.",
                             count_text(queued.most_sruns), count_text(queued.most_steps),
                             takes_both                   ? "CPUs and all memory"
                             : queued.step_takes_all_cpus ? "CPUs"
                                                          : "memory"),
      .next_step = options + (lacks_memory ? " The job then needs memory for all of them at once." : ""),
      .evidence =
          fmt::format("They waited for {} in all, while nothing used {} of the job's {}.",
                      duration_text(wait_us), count_text(given.unused_cpus), count_of(given.cpus, "CPU")),
      .stake_us = static_cast<double>(given.core_us) * (1 - 1 / std::max(1.0, side_by_side))};
}

}  // namespace jobwake
