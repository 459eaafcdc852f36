// Threads and ranks that wait for a lock.

#include <fmt/format.h>

#include "analyzer/account/own_code.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "analyzer/symbols/short_name.hpp"

namespace jobwake {
namespace {

struct LockTimes {
  Holdup kind = Holdup::none;
  Times spots_us;
  double time_us = 0;
  double idle_us = 0;
};

LockTimes times_in_locks(const StepView& step, Holdup kind) {
  const HoldupTimes& holdup = step.holdup(kind);
  LockTimes times{kind, holdup.blocked_us, 0, holdup.idle_us};
  // A lone thread's CPU time there is no wait.
  if (step.width >= 1.5 * static_cast<double>(step.ranks.size()))
    add_times(times.spots_us, holdup.running_us);
  times.time_us = sum_of(times.spots_us);
  return times;
}

bool is_under(const Profile& profile, uint32_t node, uint32_t ancestor) {
  while (node > ancestor) node = profile.nodes[node].parent;
  return node == ancestor;
}

/// The node of the function that has this line, on the way to a spot; and the one that it calls there.
std::pair<uint32_t, uint32_t> caller_and_callee(const Profile& profile, uint32_t spot, uint32_t line) {
  uint32_t callee = profile.spots[spot].node;
  while (callee != root_node && profile.nodes[callee].call_site != line)
    callee = profile.nodes[callee].parent;
  return {profile.nodes[callee].parent, callee};
}

/// From the collector's looks, if the lock stayed with one holder for long enough that those tell.
uint32_t seen_holder(const StepView& step, const LockHolders& lock) {
  constexpr uint32_t kept_percent = 60;
  const Times lines_us = by_program_line(step.profile, lock.holders_us);
  Times functions_us;
  for (const auto& [line, time_us] : lines_us)
    functions_us[step.profile.names.locations[line].function] += time_us;
  const uint32_t function = heaviest_of(functions_us);
  if (lines_us.empty() || !reaches(lock.kept_us, lock.time_us, kept_percent) ||
      !reaches(functions_us[function], sum_of(lines_us), 50))
    return no_location;
  Times of_function = lines_us;
  std::erase_if(of_function, [&](const auto& each) {
    return step.profile.names.locations[each.first].function != function;
  });
  return heaviest_of(of_function);
}

/// If the waiting function's threads ran one at a time, then what they ran was under the lock.
uint32_t only_work_beside(const StepView& step, uint32_t caller, double wait_us) {
  const Profile& profile = step.profile;
  Times lines_us;
  for (const auto& [id, time_us] :
       step.node_times(step.all(), [](const CallNode& node) { return node.holdup == Holdup::none; })) {
    const CallNode& node = profile.nodes[id];
    if (node.activity != Activity::openmp_wait && is_under(profile, id, caller))
      lines_us[program_line_at(profile, node, node.location)] += time_us;
  }
  const auto rank_count = static_cast<double>(step.ranks.size());
  const bool ran_in_turn =
      sum_of(lines_us) < 1.3 * step.wall_us && wait_us / rank_count > sum_of(lines_us) / 2;
  const uint32_t line = heaviest_of(lines_us);
  return caller != root_node && ran_in_turn && reaches(lines_us[line], sum_of(lines_us), 50) ? line
                                                                                             : no_location;
}

std::string lock_words(const StepView& step, Holdup kind, const std::string& file, uint32_t callee) {
  if (kind == Holdup::file_lock) return file.empty() ? "a file lock" : "the lock on " + file;
  if (kind == Holdup::openmp_lock) return "an OpenMP critical section or lock";
  const CallNode& node = step.profile.nodes[callee];
  const bool is_in_library = callee != root_node && node.holdup == Holdup::none &&
                             step.profile.function_at(node.location).maker == Maker::library &&
                             !step.profile.function_at(node.location).is_unnamed();
  return is_in_library ? "a lock inside " + short_function_name(step.profile.function_at(node.location).name)
                       : "a mutex";
}

std::string lock_advice(Holdup kind, const std::string& holder) {
  const std::string work = holder.empty() ? "as much as you can" : "the work of " + holder;
  if (kind == Holdup::file_lock)
    return fmt::format("Do {} before taking the lock, or give each process a file of its own.", work);
  if (kind == Holdup::openmp_lock)
    return fmt::format("Move {} out of the critical section, or use a reduction.", work);
  return fmt::format("Do {} outside the lock, or give each thread data of its own.", work);
}

}  // namespace

std::optional<Observation> lock_wait(const StepView& step) {
  LockTimes longest;
  double wait_us = 0;
  double all_us = step.time_us;
  for (const Holdup kind : {Holdup::mutex, Holdup::openmp_lock, Holdup::file_lock}) {
    LockTimes times = times_in_locks(step, kind);
    wait_us += times.time_us;
    all_us += times.idle_us;
    if (times.time_us > longest.time_us) longest = std::move(times);
  }
  const Profile& profile = step.profile;
  const uint32_t line = heaviest_of(by_program_line(profile, longest.spots_us));
  if (!reaches(wait_us, all_us, step.thresholds.lock_percent) || line == no_location) return std::nullopt;

  std::erase_if(longest.spots_us,
                [&](const auto& each) { return program_line_of(profile, each.first) != line; });
  LockHolders lock;
  for (const auto& [spot, holders] : step.costs().locks) {
    if (!longest.spots_us.contains(spot)) continue;
    lock.file = holders.file;
    lock.time_us += holders.time_us;
    lock.kept_us += holders.kept_us;
    add_times(lock.holders_us, holders.holders_us);
  }
  const auto [caller, callee] = caller_and_callee(profile, heaviest_of(longest.spots_us), line);
  uint32_t holder = seen_holder(step, lock);
  if (holder == no_location && longest.kind != Holdup::file_lock)
    holder = only_work_beside(step, caller, sum_of(longest.spots_us));
  const std::string holder_words = holder == no_location || holder == line ? "" : step.words_at(holder);
  return Observation{
      .summary =
          fmt::format("Waiting for a lock: {} of the time goes to {}, in {}.", share_text(wait_us, all_us),
                      lock_words(step, longest.kind, lock.file, callee), step.words_at(line)),
      .next_step = lock_advice(longest.kind, holder_words),
      .evidence =
          fmt::format("The threads of a rank waited for {} in all.{}",
                      duration_text(wait_us / static_cast<double>(step.ranks.size())),
                      holder_words.empty() ? "" : " Meanwhile its holder mostly ran " + holder_words + "."),
      .location = line,
      .stake_us = wait_us,
      .cause = longest.kind == Holdup::file_lock     ? "file_lock"
               : longest.kind == Holdup::openmp_lock ? "openmp"
                                                     : "mutex"};
}

}  // namespace jobwake
