// OpenMP threads without work.

#include <fmt/format.h>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"

namespace jobwake {
namespace {

/// Under no call that opens a region, and so on one thread of its team.
bool is_serial(const Profile& profile, const CallNode& leaf) {
  if (leaf.activity != Activity::compute && leaf.activity != Activity::io &&
      leaf.activity != Activity::other_blocking)
    return false;
  for (const CallNode* node = &leaf; node->location != no_location; node = &profile.nodes[node->parent]) {
    if (profile.function_at(node->location).role == FrameRole::openmp) return false;
  }
  return true;
}

struct IdleTeams {
  double workers = 0;  ///< Of a rank, beside its first thread.
  double idle_us = 0;
  double serial_us = 0;  ///< Per rank.
  Times serial_lines;
  bool wait_for_serial_code = false;  ///< That explains half of the idle time or more.
};

/// Empty unless the threads are idle for long enough to tell of.
std::optional<IdleTeams> idle_teams(const StepView& step) {
  const Profile& profile = step.profile;
  const auto rank_count = static_cast<double>(step.ranks.size());
  IdleTeams teams{.workers = step.width / rank_count - 1};
  // Their wait for an MPI call belongs to the findings about MPI.
  teams.idle_us = step.time_in(Activity::openmp_wait) - teams.workers * step.time_in(Activity::mpi);
  if (!reaches(teams.idle_us, step.time_us, step.thresholds.openmp_wait_percent)) return std::nullopt;
  for (const auto& [id, time_us] :
       step.node_times(step.all(), [&](const CallNode& node) { return is_serial(profile, node); })) {
    teams.serial_lines[program_line_at(profile, profile.nodes[id], profile.nodes[id].location)] += time_us;
    teams.serial_us += time_us;
  }
  teams.wait_for_serial_code = teams.serial_us * (step.width - rank_count) * 2 >= teams.idle_us;
  return teams;
}

}  // namespace

std::optional<Observation> serial_section(const StepView& step) {
  const std::optional<IdleTeams> teams = idle_teams(step);
  if (!teams || !teams->wait_for_serial_code) return std::nullopt;
  const uint32_t line = heaviest_of(teams->serial_lines);
  return Observation{
      .summary =
          fmt::format("Serial section: OpenMP threads had no work for {} of the time, while one ran {}.",
                      share_text(teams->idle_us, step.time_us), step.words_at(line)),
      .next_step = fmt::format("Make {} parallel, or use fewer threads and more ranks.", step.words_at(line)),
      .evidence =
          fmt::format("A rank of {:.0f} threads spent {} of its {} outside parallel regions.",
                      teams->workers + 1, duration_text(teams->serial_us), duration_text(step.wall_us)),
      .location = line,
      .stake_us = teams->idle_us};
}

std::optional<Observation> idle_threads(const StepView& step) {
  const std::optional<IdleTeams> teams = idle_teams(step);
  if (!teams || teams->wait_for_serial_code) return std::nullopt;
  // The region is known best by its work, since a worker's wait is under no line of the program.
  Times lines = step.line_times(step.all(), Activity::compute);
  std::erase_if(lines, [&](const auto& entry) {
    const auto serial = teams->serial_lines.find(entry.first);
    return serial != teams->serial_lines.end() && serial->second * 2 > entry.second;
  });
  const uint32_t line = heaviest_of(lines);
  return Observation{
      .summary = fmt::format("Idle threads: OpenMP threads had no work for {} of the time{}.",
                             share_text(teams->idle_us, step.time_us),
                             line == no_location ? "" : ", while others ran " + step.words_at(line)),
      .next_step =
          "Divide the parallel loops evenly, as with schedule(dynamic), and shorten critical sections; or "
          "use fewer threads.",
      .evidence =
          fmt::format("Serial code explains little of it: a rank of {:.0f} threads spent {} of its {} there.",
                      teams->workers + 1, duration_text(teams->serial_us), duration_text(step.wall_us)),
      .location = line,
      .stake_us = teams->idle_us};
}

}  // namespace jobwake
