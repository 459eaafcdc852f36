#include "analyzer/diagnose/positions.hpp"

#include <algorithm>

#include "analyzer/diagnose/node_threads.hpp"
#include "analyzer/diagnose/rank_call.hpp"
#include "analyzer/diagnose/rank_waits.hpp"
#include "analyzer/diagnose/wait_follower.hpp"
#include "lib/frames/container_runtimes.hpp"
#include "lib/frames/shells.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A script ends this soon after the program that has failed in it.
constexpr uint64_t script_lag_us = 3'000'000;
class PositionReader {
 public:
  PositionReader(const Recording& recording, const PositionQuery& query, StackTable& stacks)
      : recording_(recording), query_(query), stacks_(stacks), node_(recording, query, stacks) {}

  std::vector<RankPosition> read() {
    std::map<uint32_t, Members> ranks;
    for (const auto& [id, member] : node_.members()) {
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

  bool communicates(const Member& member) const {
    return std::ranges::any_of(member.threads, [&](const Thread* thread) {
      const Stack& stack = node_.stack_of(*thread);
      return stack.communication.has_value() && (thread->main || !stack.meanings.is_of_a_service());
    });
  }

  /// A helper, or a fork that has started no program of its own, works for its parent unless that is a shell.
  const Member* employer_of(const Member* member, const Members& members) const {
    while ((member->process->exec_count == 0 || member->process->is_helper) && !communicates(*member)) {
      const Member* parent = node_.parent_of(*member);
      if (std::ranges::count(members, parent) == 0 || !node_.is_there(*parent) ||
          is_shell_program(parent->process->program))
        break;
      member = parent;
    }
    return member;
  }

  /// It waits for the output of a busier process, as a `tee` does.
  bool is_filter(const Member& member, const Thread& main) const {
    const ThreadWait wait = wait_of(node_, main);
    return wait.awaited.kind == Blocker::Kind::pipe_writer &&
           std::ranges::any_of(wait.targets, [&](const Thread* writer) {
             return node_.member_of(*writer).cpu_us > member.cpu_us;
           });
  }

  /// The rank's program, as against the scripts around it and the commands beside it.
  const Member* program_of(const Members& members) const {
    if (members.size() < 2) return members.empty() ? nullptr : members.front();
    const auto claim = [&](const Member* member) {
      const Thread* main = node_.main_thread_of(*member);
      const bool waits_for_child = main && node_.stack_of(*main).wait.kind == WaitKind::child;
      const bool has_pool = main && node_.stack_of(*main).meanings.has(Meaning::pool);
      return std::tuple(node_.is_there(*member), !is_container_runtime(member->process->program),
                        communicates(*member), has_pool, !(main && is_filter(*member, *main)),
                        !waits_for_child, member->cpu_us);
    };
    const Member* program = employer_of(*std::ranges::max_element(members, {}, claim), members);
    const Member* parent = node_.parent_of(*program);
    return std::ranges::count(members, parent) > 0 && is_deadlocked_with(node_, *parent, *program) ? parent
                                                                                                   : program;
  }

  /// What has failed has ended, while its script may still be there.
  const Member* failed_member(const Members& members, const RankEnd& rank_end) {
    const Member* failed = nullptr;
    for (const Member* member : members) {
      if (rank_end.notice) {
        if (member->process->id == rank_end.notice->process) return member;
      } else if (!member->ended || member->end_us + script_lag_us >= rank_end.time_us) {
        const auto claim = [&](const Member& each) {
          return std::pair(
              !is_container_runtime(each.process->program),
              rank_end.kind == EndKind::out_of_memory ? each.process->peak_rss_bytes : each.cpu_us);
        };
        if (!failed || claim(*member) > claim(*failed)) failed = member;
      }
    }
    return failed ? failed : program_of(members);
  }

  /// One that waits for the output of a command has that command beside it.
  bool is_idle_shell(const RankPosition& rank, const Members& members) const {
    const WaitKind wait = stacks_[rank.stack()].wait.kind;
    if (!is_shell_program(rank.program) || (wait != WaitKind::read && wait != WaitKind::poll)) return false;
    return std::ranges::none_of(members, [&](const Member* member) {
      return member->process->id > rank.process && node_.is_there(*member);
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
    if (!rank_end && (!node_.lived(*program) || (!query_.moment_us && program->ended)))
      rank.status = RankStatus::ended;

    const uint64_t last_sight_us = std::min(node_.earliest_us(), last_sight_of(program->threads));
    for (const Thread* thread : program->threads) {
      const bool was_last = !thread->ended || end_of(*thread) >= last_sight_us;
      if (rank_end ? was_last : rank.status != RankStatus::ended && node_.is_there(*thread))
        rank.threads.push_back(node_.position_of(*thread));
    }
    put_first(rank, [](const ThreadPosition& each) { return each.main; });
    if (rank_end && !rank_end->notice)
      put_first(rank, [](const ThreadPosition& each) { return each.state <= ThreadState::preempted; });
    if (rank.status == RankStatus::alive && !rank.threads.empty()) {
      find_call_of_rank(node_, *program, rank);
      follow_waits(node_, *program, members, rank);
      rank.is_idle |= is_idle_shell(rank, members);
    }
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
  NodeThreads node_;
};

}  // namespace

std::vector<RankPosition> read_positions(const Recording& recording, const PositionQuery& query,
                                         StackTable& stacks) {
  return PositionReader(recording, query, stacks).read();
}

}  // namespace jobwake
