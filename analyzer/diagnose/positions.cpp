#include "analyzer/diagnose/positions.hpp"

#include <algorithm>
#include <set>

#include "analyzer/diagnose/standing_at.hpp"
#include "lib/frames/shells.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A script ends this soon after the program that has failed in it.
constexpr uint64_t script_lag_us = 3'000'000;
constexpr uint64_t settling_us = 500'000;
/// A main thread that ends so long before its process has left of its own accord.
constexpr uint64_t dying_us = 2'000'000;

uint64_t end_of(const Thread& thread) { return thread.started_us + thread.times.wall_us(); }

/// A collector that was killed has missed the last half second; one that finished has seen all there was.
uint64_t recorded_moment(const Progress& progress, std::optional<uint64_t> moment_us) {
  return moment_us && progress.finished
             ? *moment_us
             : std::min(moment_us.value_or(UINT64_MAX), progress.recorded_until_us);
}

/// The latest time at which one of these was known to be as it had been.
uint64_t last_sight_of(const std::vector<const Thread*>& threads) {
  uint64_t sight_us = 0;
  for (const Thread* thread : threads)
    sight_us = std::max(sight_us,
                        thread->standings.empty() ? thread->started_us : thread->standings.back().until_us);
  return sight_us;
}

struct Member {
  const Process* process = nullptr;
  std::vector<const Thread*> threads;
  uint64_t end_us = 0;
  uint64_t cpu_us = 0;
  bool ended = true;
};

class PositionReader {
 public:
  PositionReader(const Recording& recording, const PositionQuery& query, StackTable& stacks)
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

  std::vector<RankPosition> read() {
    std::map<uint32_t, Members> ranks;
    for (const auto& [id, member] : members_) {
      const Process& process = *member.process;
      if (member.threads.empty() || (query_.by_launcher && !process.launched)) continue;
      ranks[process.rank].push_back(&member);
    }
    // A task may have failed before anything of it was recorded.
    for (const RankEnd* rank_end : query_.rank_ends) {
      if (!query_.by_launcher) ranks[rank_end->task];
    }
    std::map<uint32_t, const RankEnd*> rank_ends;
    for (const RankEnd* rank_end : query_.rank_ends) {
      if (const auto rank = rank_of(*rank_end, ranks)) rank_ends.try_emplace(*rank, rank_end);
    }
    std::vector<RankPosition> positions;
    positions.reserve(ranks.size());
    for (const auto& [rank, members] : ranks)
      positions.push_back(position_of(rank, members, rank_ends[rank]));
    return positions;
  }

 private:
  using Members = std::vector<const Member*>;

  /// A task that did not end well began to die after it was last seen alive, whenever Slurm learned of that.
  uint64_t find_earliest_disturbance() const {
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
      if (!member.ended || member.end_us < earliest_us || !ended_badly.contains(member.process->task))
        continue;
      for (const Thread* thread : member.threads) {
        if (thread->main && end_of(*thread) + dying_us > member.end_us)
          first_death_us = std::min(first_death_us, end_of(*thread));
      }
    }
    return first_death_us;
  }

  bool lived(const Member& member) const { return !member.ended || member.end_us >= earliest_us_; }

  std::optional<uint32_t> rank_of(const RankEnd& rank_end, const std::map<uint32_t, Members>& ranks) const {
    if (!query_.by_launcher) return rank_end.task;
    if (rank_end.notice) return rank_end.notice->rank;
    // mpirun's status does not say which of its ranks failed: the largest if memory ran out, else the first
    // to go.
    std::optional<std::pair<uint64_t, uint32_t>> best;
    for (const auto& [rank, members] : ranks) {
      for (const Member* member : members) {
        const bool out_of_memory = rank_end.kind == EndKind::out_of_memory;
        const bool is_rank_itself = member == members.front();
        if (member->process->task != rank_end.task || !(out_of_memory || is_rank_itself)) continue;
        const std::pair claim(out_of_memory ? ~member->process->peak_rss_bytes : member->end_us, rank);
        best = std::min(best.value_or(claim), claim);
      }
    }
    return best ? std::optional(best->second) : std::nullopt;
  }

  Standing standing_of(const Thread& thread) const {
    if (query_.moment_us) return standing_at(recording_, thread, {moment_us_, earliest_us_});
    return thread.standings.empty() ? Standing() : thread.standings.back();
  }

  ThreadPosition position_of(const Thread& thread) {
    const Standing standing = standing_of(thread);
    return {.tid = thread.tid,
            .name = thread.name,
            .main = thread.main,
            .state = standing.state,
            .object = standing.object,
            .stack = stacks_.sampled(standing.path),
            .still_us = elapsed(standing.since_us, std::min(standing.until_us, moment_us_)),
            .since_us = standing.since_us,
            .until_us = standing.until_us,
            .wakes = standing.state > ThreadState::preempted &&
                     standing.woke_us > standing.since_us + settling_us};
  }

  bool thread_lived(const Thread& thread) const {
    return thread.started_us <= moment_us_ && (!thread.ended || end_of(thread) >= earliest_us_);
  }

  /// The rank's program, as against the scripts around it and the commands beside it.
  const Member* program_of(const Members& members) {
    const auto claim = [&](const Member* member) {
      bool in_mpi = false;
      bool waits_for_child = false;
      for (const Thread* thread : member->threads) {
        const Stack& stack = stacks_[stacks_.sampled(standing_of(*thread).path)];
        in_mpi |= stack.mpi_call.has_value();
        waits_for_child |= thread->main && stack.wait.kind == WaitKind::child;
      }
      const bool is_there = lived(*member) && member->threads.front()->started_us <= moment_us_;
      return std::tuple(is_there, in_mpi, !waits_for_child, member->cpu_us);
    };
    if (members.size() < 2) return members.empty() ? nullptr : members.front();
    return *std::ranges::max_element(members, [&](auto* a, auto* b) { return claim(a) < claim(b); });
  }

  /// What has failed has ended, while its script may still be there.
  const Member* failed_member(const Members& members, const RankEnd& rank_end) {
    const Member* failed = nullptr;
    for (const Member* member : members) {
      if (rank_end.notice) {
        if (member->process->id == rank_end.notice->process) return member;
      } else if (!member->ended || member->end_us + script_lag_us >= rank_end.time_us) {
        const auto claim = [&](const Member& each) {
          return rank_end.kind == EndKind::out_of_memory ? each.process->peak_rss_bytes : each.cpu_us;
        };
        if (!failed || claim(*member) > claim(*failed)) failed = member;
      }
    }
    return failed ? failed : program_of(members);
  }

  bool descends_from(const Member& member, const Member& ancestor) const {
    // A parent's id is lower than its child's.
    for (const Process* process = member.process; process != ancestor.process;) {
      const auto parent = members_.find(process->parent);
      if (process->parent >= process->id || parent == members_.end()) return false;
      process = parent->second.process;
    }
    return true;
  }

  uint64_t quiet_time_of(const Member& program, const Members& members) {
    uint64_t progress_us = 0;
    for (const Member* member : members) {
      if (!descends_from(*member, program)) continue;
      for (const Thread* thread : member->threads) {
        if (thread->started_us > moment_us_) continue;
        const Standing standing = standing_of(*thread);
        const Stack& stack = stacks_[stacks_.sampled(standing.path)];
        const bool is_mpis_own = !thread->main && stack.mpi_call && !stack.own_frame;
        if (!is_mpis_own)
          progress_us = std::max(progress_us, thread->main ? standing.since_us : standing.worked_us);
        if (!thread_lived(*thread)) progress_us = std::max(progress_us, end_of(*thread));
      }
    }
    return elapsed(progress_us, moment_us_);
  }

  /// One that waits for the output of a command has that command beside it.
  bool is_idle_shell(const RankPosition& rank, const Members& members) const {
    const WaitKind wait = stacks_[rank.stack()].wait.kind;
    if (!is_shell_program(rank.program) || (wait != WaitKind::read && wait != WaitKind::poll)) return false;
    return std::ranges::none_of(members, [&](const Member* member) {
      return member->process->id > rank.process && lived(*member) &&
             member->threads.front()->started_us <= moment_us_;
    });
  }

  void put_first(RankPosition& rank, const auto& chosen) {
    const auto found = std::ranges::find_if(rank.threads, chosen);
    if (found != rank.threads.end()) std::rotate(rank.threads.begin(), found, found + 1);
  }

  void show_notice(RankPosition& rank, const Member& program, const Failure& notice) {
    for (const Thread* thread : program.threads) {
      if (thread->id != notice.thread) continue;
      std::erase_if(rank.threads, [&](const ThreadPosition& each) { return each.tid == thread->tid; });
      rank.threads.insert(
          rank.threads.begin(),
          {.tid = thread->tid, .name = thread->name, .main = thread->main, .stack = stacks_.exact(notice)});
      rank.exact = true;
    }
  }

  RankPosition position_of(uint32_t number, const Members& members, const RankEnd* rank_end) {
    RankPosition rank{number, recording_.step ? recording_.step->node : "",
                      rank_end ? RankStatus::failed : RankStatus::alive};
    const Member* program = rank_end ? failed_member(members, *rank_end) : program_of(members);
    if (!program) return rank;
    rank.program = base_name(program->process->program);
    rank.process = program->process->id;
    if (!rank_end && (!lived(*program) || (!query_.moment_us && program->ended)))
      rank.status = RankStatus::ended;

    const uint64_t last_sight_us = std::min(earliest_us_, last_sight_of(program->threads));
    for (const Thread* thread : program->threads) {
      const bool was_last = !thread->ended || end_of(*thread) >= last_sight_us;
      if (rank_end ? was_last : rank.status != RankStatus::ended && thread_lived(*thread))
        rank.threads.push_back(position_of(*thread));
    }
    const auto calls_mpi = [&](const ThreadPosition& each) {
      return stacks_[each.stack].mpi_call && stacks_[each.stack].own_frame;
    };
    put_first(rank, [](const ThreadPosition& each) { return each.main; });
    if (rank_end && !rank_end->notice)
      put_first(rank, [](const ThreadPosition& each) { return each.state <= ThreadState::preempted; });
    if (!rank_end) put_first(rank, calls_mpi);
    rank.quiet_us = quiet_time_of(*program, members);
    rank.is_idle_shell = is_idle_shell(rank, members);

    for (const Failure& notice : recording_.failures) {
      const bool is_its_end = rank_end ? rank_end->notice != nullptr : rank.status == RankStatus::ended;
      if (is_its_end && notice.process == program->process->id) show_notice(rank, *program, notice);
    }
    for (const Hold& hold : recording_.holds) {
      if (hold.rank == number && !hold.released && rank.status == RankStatus::alive)
        rank.status = RankStatus::held;
    }
    return rank;
  }

  const Recording& recording_;
  const PositionQuery& query_;
  StackTable& stacks_;
  uint64_t moment_us_;
  uint64_t earliest_us_ = 0;  ///< See `Moment`.
  std::map<uint32_t, Member> members_;
};

}  // namespace

std::vector<RankPosition> read_positions(const Recording& recording, const PositionQuery& query,
                                         StackTable& stacks) {
  return PositionReader(recording, query, stacks).read();
}

std::vector<MemoryPoint> memory_curve(const Recording& recording, uint32_t rank) {
  std::vector<MemoryPoint> curve;
  for (const Timeline& timeline : recording.timelines) {
    for (size_t i = 0; timeline.rank == rank && i < timeline.buckets.size(); ++i) {
      const uint64_t rss_kib = timeline.buckets[i].rss_kib;
      if (rss_kib > 0) curve.push_back({(timeline.first + i + 1) * timeline.bucket_us, rss_kib * 1024});
    }
  }
  // What comes after the peak is the rank's script, or its memory being freed.
  const auto peak =
      std::max_element(curve.rbegin(), curve.rend(),
                       [](const MemoryPoint& a, const MemoryPoint& b) { return a.rss_bytes < b.rss_bytes; });
  curve.erase(peak.base(), curve.end());
  return curve;
}

uint64_t untouched_bytes(const Recording& recording, uint32_t process) {
  const auto found = std::ranges::find(recording.processes, process, &Process::id);
  return found == recording.processes.end()
             ? 0
             : found->reserved_bytes - std::min(found->reserved_bytes, found->peak_rss_bytes);
}

}  // namespace jobwake
