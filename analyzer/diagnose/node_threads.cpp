#include "analyzer/diagnose/node_threads.hpp"

#include <algorithm>
#include <set>

#include "analyzer/diagnose/standing_at.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

/// A main thread that ends so long before its process has left of its own accord.
constexpr uint64_t dying_us = 2'000'000;

/// A collector that was killed has missed the last half second; one that finished has seen all there was.
uint64_t recorded_moment(const Progress& progress, std::optional<uint64_t> moment_us) {
  return moment_us && progress.finished
             ? *moment_us
             : std::min(moment_us.value_or(UINT64_MAX), progress.recorded_until_us);
}

}  // namespace

uint64_t last_sight_of(const std::vector<const Thread*>& threads) {
  uint64_t sight_us = 0;
  for (const Thread* thread : threads)
    sight_us = std::max(sight_us,
                        thread->standings.empty() ? thread->started_us : thread->standings.back().until_us);
  return sight_us;
}

bool is_service_thread(bool is_main, const Stack& stack) {
  return !is_main && (stack.meanings.is_of_a_service() || (stack.communication && !stack.own_frame));
}

NodeThreads::NodeThreads(const Recording& recording, const PositionQuery& query, StackTable& stacks)
    : recording_(recording),
      query_(query),
      stacks_(stacks),
      moment_us_(recorded_moment(recording.progress.value_or(Progress()), query.moment_us)) {
  stacks.use(recording);
  for (const Process& process : recording.processes) members_[process.id].process = &process;
  for (const Thread& thread : recording.threads) {
    const auto found = members_.find(thread.process);
    if (found == members_.end()) continue;
    Member& member = found->second;
    member.threads.push_back(&thread);
    member.end_us = std::max(member.end_us, end_of(thread));
    member.cpu_us += thread.times.running_us;
    member.ended &= thread.ended;
  }
  earliest_us_ = find_earliest_disturbance();
}

/// A task that did not end well began to die after it was last seen alive, whenever Slurm learned of that.
uint64_t NodeThreads::find_earliest_disturbance() const {
  if (!query_.moment_us) return moment_us_;
  // A thread's end is the sum of its times, each of which is rounded down.
  constexpr uint64_t rounding_us = 100;
  uint64_t earliest_us = std::min(moment_us_, elapsed(query_.doubt_us + rounding_us, *query_.moment_us));
  std::set<uint32_t> ended_badly;
  for (const TaskExit& exit : recording_.exits) {
    if (exit.wait_status != 0) ended_badly.insert(exit.task);
  }
  for (const auto& [id, member] : members_) {
    const bool is_such_a_task = member.process->parent == 0 && ended_badly.contains(member.process->task);
    if (is_such_a_task && !member.threads.empty())
      earliest_us = std::min(earliest_us, last_sight_of(member.threads));
  }
  // On a busy node, a killed process's other threads may still be seen after its main one has gone.
  uint64_t first_death_us = earliest_us;
  for (const auto& [id, member] : members_) {
    if (!member.ended || member.end_us < earliest_us || !ended_badly.contains(member.process->task)) continue;
    const auto main = std::ranges::find_if(member.threads, &Thread::main);
    if (main == member.threads.end() || end_of(**main) + dying_us <= member.end_us) continue;
    // Its other threads may as well have gone a moment before the main one.
    for (const Thread* thread : member.threads) {
      if (thread->main || end_of(*thread) >= last_sight_of({*main}))
        first_death_us = std::min(first_death_us, end_of(*thread));
    }
  }
  return first_death_us;
}

const Member* NodeThreads::parent_of(const Member& member) const {
  // A parent's id is lower than its child's.
  const auto parent = members_.find(member.process->parent);
  return member.process->parent >= member.process->id || parent == members_.end() ? nullptr : &parent->second;
}

bool NodeThreads::descends_from(const Member& member, const Member& ancestor) const {
  const Member* each = &member;
  while (each && each != &ancestor) each = parent_of(*each);
  return each != nullptr;
}

bool NodeThreads::is_there(const Thread& thread) const {
  return thread.started_us <= moment_us_ && (!thread.ended || end_of(thread) >= earliest_us_);
}

const Thread* NodeThreads::thread(uint32_t id) const {
  const auto found = std::ranges::lower_bound(recording_.threads, id, {}, &Thread::id);
  const bool exists =
      found != recording_.threads.end() && found->id == id && members_.contains(found->process);
  return exists && is_there(*found) ? &*found : nullptr;
}

const Thread* NodeThreads::main_thread_of(const Member& member) const {
  const auto found =
      std::ranges::find_if(member.threads, [&](const Thread* each) { return each->main && is_there(*each); });
  return found == member.threads.end() ? nullptr : *found;
}

Standing NodeThreads::standing_of(const Thread& thread) const {
  if (query_.moment_us) return standing_at(recording_, thread, {moment_us_, earliest_us_});
  return thread.standings.empty() ? Standing() : thread.standings.back();
}

ThreadPosition NodeThreads::position_of(const Thread& thread) const {
  const Standing standing = standing_of(thread);
  const bool is_blocked = standing.state > ThreadState::preempted;
  // The signal that ends a job wakes its threads too, and so does the death of a pipe's other end.
  const bool wakes = standing.has_woken() && standing.first_woke_us <= earliest_us_;
  return {.tid = thread.tid,
          .name = thread.name,
          .main = thread.main,
          .state = standing.state,
          .object = standing.object,
          .stack = stacks_.sampled(standing.path),
          .still_us = elapsed(standing.since_us, std::min(standing.until_us, moment_us_)),
          .since_us = standing.since_us,
          .until_us = standing.until_us,
          .wakes = is_blocked && wakes,
          .is_timed = is_blocked && standing.is_timed,
          .awaits = is_blocked ? standing.awaited.kind : Blocker::Kind::unknown};
}

}  // namespace jobwake
