#include "analyzer/diagnose/rank_waits.hpp"

#include <algorithm>
#include <set>

#include "analyzer/diagnose/wait_follower.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {
namespace {

using Kind = Blocker::Kind;
using Threads = std::set<const Thread*>;

/// All that could end a wait of `first`, if only through others.
Threads awaited_by(const NodeThreads& node, const Thread& first) {
  Threads found{&first};
  for (std::vector open{&first}; !open.empty();) {
    const ThreadWait wait = wait_of(node, *open.back());
    open.pop_back();
    for (const Thread* target : wait.targets) {
      const bool is_whole = is_wait_for_process(wait.awaited.kind);
      for (const Thread* each : is_whole ? node.member_of(*target).threads : std::vector{target}) {
        if (node.is_there(*each) && found.insert(each).second) open.push_back(each);
      }
    }
  }
  return found;
}

void measure_quiet(const NodeThreads& node, const Threads& threads, const Threads& awaited,
                   RankPosition& rank) {
  uint64_t progress_us = 0;
  uint64_t pulse_us = 0;
  for (const Thread* thread : threads) {
    if (const Thread* main = node.main_thread_of(node.member_of(*thread)); main && awaits_step(node, *main)) {
      progress_us = std::max(progress_us, main->started_us);
      continue;
    }
    const Standing standing = node.standing_of(*thread);
    const Stack& stack = node.stack_of(*thread);
    if (!thread->main && stack.meanings.has(Meaning::background)) continue;
    if (!node.is_there(*thread)) progress_us = std::max(progress_us, end_of(*thread));
    if (is_service_thread(thread->main, stack) && !stack.meanings.has(Meaning::transfer)) continue;
    progress_us = std::max(progress_us, thread->main ? standing.since_us : standing.worked_us);
    uint64_t& latest_us = awaited.contains(thread) ? progress_us : pulse_us;
    latest_us = std::max(latest_us, standing.pulsed_us);
  }
  rank.quiet_us = elapsed(progress_us, node.moment_us());
  rank.pulseless_us = elapsed(std::max(progress_us, pulse_us), node.moment_us());
}

bool says_something(const WaitChain& chain) {
  const Kind kind = chain.steps.front().waiter.thread.awaits;
  return !chain.coroutines.empty() || chain.dead_worker || chain.steps.size() > 1 ||
         (kind != Kind::unknown && kind != Kind::pool);
}

/// That of the first thread, unless only another one is in a deadlock.
std::shared_ptr<const WaitChain> chain_of(const NodeThreads& node, const Thread& first,
                                          const Member& program) {
  WaitChain chain = follow_wait(node, first, program);
  for (const Thread* other : program.threads) {
    if (chain.cycle_start || !node.is_there(*other) || node.standing_of(*other).awaited.kind != Kind::mutex)
      continue;
    if (WaitChain others = follow_wait(node, *other, program); others.is_deadlock) chain = std::move(others);
  }
  return says_something(chain) ? std::make_shared<const WaitChain>(std::move(chain)) : nullptr;
}

}  // namespace

void follow_waits(const NodeThreads& node, const Member& program, const Members& members,
                  RankPosition& rank) {
  const auto thread_of = [&](const ThreadPosition& position) {
    return *std::ranges::find_if(program.threads, [&](const Thread* each) {
      return each->tid == position.tid && node.is_there(*each);
    });
  };
  const Thread& first = *thread_of(rank.threads.front());
  const Threads awaited = awaited_by(node, first);
  Threads all = awaited;
  for (const Member* member : members) {
    if (!node.descends_from(*member, program)) continue;
    for (const Thread* thread : member->threads) {
      if (thread->started_us <= node.moment_us()) all.insert(thread);
    }
  }
  measure_quiet(node, all, awaited, rank);

  for (ThreadPosition& position : rank.threads) {
    const Thread* thread = thread_of(position);
    const ThreadWait wait = wait_of(node, *thread);
    position.awaits = wait.awaited.kind;
    position.is_followed = !wait.targets.empty();
    position.is_awaited = awaited.contains(thread);
  }
  for (const Thread* thread : all) {
    const bool is_awaited = awaited.contains(thread);
    if (thread->process == program.process->id || !node.is_there(*thread) || !(thread->main || is_awaited))
      continue;
    rank.relatives.push_back(describe_thread(node, *thread, program));
    rank.relatives.back().thread.is_awaited = is_awaited;
  }

  rank.chain = chain_of(node, first, program);
  const Kind end = rank.chain ? rank.chain->steps.back().waiter.thread.awaits : Kind::unknown;
  rank.is_idle = end == Kind::connection || end == Kind::terminal;
}

bool is_deadlocked_with(const NodeThreads& node, const Member& parent, const Member& child) {
  const Thread* main = node.main_thread_of(parent);
  if (!main) return false;
  const WaitChain chain = follow_wait(node, *main, parent);
  return chain.cycle_start == 0 && std::ranges::any_of(chain.steps, [&](const WaitStep& step) {
           return step.waiter.pid == child.process->pid;
         });
}

}  // namespace jobwake
