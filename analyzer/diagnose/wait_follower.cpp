#include "analyzer/diagnose/wait_follower.hpp"

#include <sys/wait.h>
#include <algorithm>

#include "analyzer/account/members.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Kind = Blocker::Kind;

constexpr size_t most_steps = 64;

bool runs_python(const NodeThreads& node, const Thread& thread) {
  const Stack& stack = node.stack_of(thread);
  return !is_service_thread(thread.main, stack) && std::ranges::any_of(stack.frames, [&](uint32_t frame) {
    return node.stacks().function_at(frame).interpreted;
  });
}

std::vector<const Thread*> other_python_threads(const NodeThreads& node, const Thread& thread) {
  std::vector<const Thread*> others;
  for (const Thread* other : node.member_of(thread).threads) {
    if (other != &thread && !other->main && node.is_there(*other) && runs_python(node, *other))
      others.push_back(other);
  }
  return others;
}

/// With a fork server they are its children. A pool of threads has no process.
std::vector<const Thread*> workers_of(const NodeThreads& node, const Thread& thread) {
  const Member& owner = node.member_of(thread);
  std::vector<const Thread*> workers;
  for (const auto& [id, member] : node.members()) {
    const Thread* main =
        &member != &owner && node.descends_from(member, owner) ? node.main_thread_of(member) : nullptr;
    if (main && node.stack_of(*main).meanings.has(Meaning::worker_start)) workers.push_back(main);
  }
  return workers.empty() ? other_python_threads(node, thread) : workers;
}

bool is_fork_server(const NodeThreads& node, const Thread& thread) {
  return node.member_of(thread).process->is_helper &&
         node.standing_of(thread).awaited.kind == Kind::connection;
}

/// A fork server tells through a pipe that one of its children has ended.
ThreadWait wait_through(const NodeThreads& node, const Member& fork_server) {
  ThreadWait wait{{Kind::child_end}};
  for (const auto& [id, member] : node.members()) {
    const Thread* main = node.parent_of(member) == &fork_server ? node.main_thread_of(member) : nullptr;
    if (main) wait.targets.push_back(main);
  }
  return wait.targets.empty() ? ThreadWait() : wait;
}

std::optional<DeadWorker> dead_worker_of(const NodeThreads& node, const Member& owner) {
  std::optional<DeadWorker> latest;
  for (const auto& [id, member] : node.members()) {
    const Process& process = *member.process;
    const bool is_worker =
        &member != &owner && process.program == owner.process->program && node.descends_from(member, owner);
    if (!is_worker || node.lived(member)) continue;
    const auto& failures = node.recording().failures;
    const auto notice = std::ranges::find(failures, id, &Failure::process);
    const auto status = static_cast<int>(process.wait_status);
    if (notice != failures.end()) {
      const auto code = static_cast<int>(notice->code);
      const bool by_signal = notice->kind == Failure::Kind::signal;
      latest = {process.pid, by_signal ? code : 0, by_signal ? 0 : code, node.stacks().exact(*notice)};
    } else if (status != 0) {
      latest = {process.pid, WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                WIFEXITED(status) ? WEXITSTATUS(status) : 0};
    }
  }
  return latest;
}

std::vector<StackId> coroutines_of(const NodeThreads& node, const Thread& thread) {
  const auto& all = node.recording().user_threads;
  const auto record = std::ranges::find(all, thread.process, &UserThreads::process);
  const bool is_current = record != all.end() && record->runtime == runtime_of_coroutines &&
                          record->time_us >= node.standing_of(thread).since_us;
  if (!is_current || !node.stack_of(thread).meanings.has(Meaning::event_loop)) return {};
  std::vector<StackId> stacks;
  for (const UserThreadGroup& group : record->groups) {
    const StackId id = node.stacks().sampled(group.path);
    const Stack& stack = node.stacks()[id];
    if (!stack.frames.empty() && node.stacks().function_at(stack.frames.front()).maker == Maker::user)
      stacks.push_back(id);
  }
  return stacks;
}

/// A pool's idle worker and a pipeline's last stage only wait for the one that matters.
const Thread* most_telling(const NodeThreads& node, const std::vector<const Thread*>& targets) {
  return *std::ranges::max_element(targets, {}, [&](const Thread* target) {
    const ThreadPosition position = node.position_of(*target);
    const Stack& stack = node.stacks()[position.stack];
    const bool is_in_users_code =
        stack.own_frame && node.stacks().function_at(stack.frames[*stack.own_frame]).maker == Maker::user;
    const bool passes_on = position.awaits == Kind::pipe_writer || position.awaits == Kind::child_end;
    return std::tuple(position.state <= ThreadState::preempted, is_in_users_code, !passes_on,
                      position.since_us);
  });
}

/// Beside Python's threads, those of its numerical libraries do not count.
bool has_company(const NodeThreads& node, const Thread& thread) {
  if (runs_python(node, thread)) return !other_python_threads(node, thread).empty();
  return std::ranges::any_of(node.member_of(thread).threads,
                             [&](const Thread* other) { return other != &thread && node.is_there(*other); });
}

/// Nothing but the thread that it waits for can end this wait.
bool is_inescapable(const NodeThreads& node, const WaitStep& step, const Thread& target) {
  const ThreadPosition& waiter = step.waiter.thread;
  if (waiter.is_timed || waiter.wakes || waiter.state != ThreadState::blocked || step.alternatives > 0 ||
      waiter.awaits == Kind::pool)
    return false;
  if (!is_wait_for_process(waiter.awaits) || waiter.awaits == Kind::child_end) return true;
  // Any process can open a FIFO, and any thread use a pipe.
  const bool is_fifo = waiter.awaits != Kind::file_lock && !step.name.empty();
  return !is_fifo && !has_company(node, target);
}

Kinship kinship_of(const NodeThreads& node, const Member& member, const Member& program) {
  if (&member == &program) return Kinship::same;
  if (member.process->rank != program.process->rank) return Kinship::other_rank;
  if (node.descends_from(member, program)) return Kinship::child;
  return node.parent_of(program) == &member ? Kinship::parent : Kinship::other;
}

}  // namespace

bool is_wait_for_process(Kind kind) {
  return kind == Kind::child_end || kind == Kind::pipe_reader || kind == Kind::pipe_writer ||
         kind == Kind::file_lock;
}

bool awaits_step(const NodeThreads& node, const Thread& thread) {
  const ThreadWeights* weights = node.stack_of(thread).meanings.has(Meaning::step_request)
                                     ? weights_of(node.recording(), thread)
                                     : nullptr;
  uint64_t refused_us = 0;
  for (size_t i = 0; weights && i < weights->blocked_us.size(); ++i) {
    // Further down, srun still waits for slurmctld's answer.
    const Stack& stack = node.stacks()[node.stacks().sampled(weights->blocked_us.paths[i])];
    if (stack.wait.kind == WaitKind::poll && stack.own_frame &&
        node.stacks().function_at(stack.frames[*stack.own_frame]).meanings.has(Meaning::step_request))
      refused_us += weights->blocked_us.amounts[i];
  }
  return 2 * refused_us > thread.times.wall_us();
}

ThreadWait wait_of(const NodeThreads& node, const Thread& thread) {
  if (awaits_step(node, thread)) return {{Kind::step}};
  const Standing standing = node.standing_of(thread);
  if (standing.state <= ThreadState::preempted || standing.state == ThreadState::stopped) return {};
  const Stack& stack = node.stack_of(thread);
  const bool is_on_python_lock = stack.wait.kind == WaitKind::lock && standing.awaited.kind == Kind::unknown;
  if (is_on_python_lock && stack.meanings.has(Meaning::pool)) return {{Kind::pool}, workers_of(node, thread)};
  if (is_on_python_lock && stack.meanings.has(Meaning::join))
    return {{Kind::thread_end}, other_python_threads(node, thread)};
  ThreadWait wait{standing.awaited};
  for (const uint32_t id : standing.awaited.threads) {
    if (const Thread* target = node.thread(id)) wait.targets.push_back(target);
  }
  const auto server = std::ranges::find_if(wait.targets, [&](const Thread* each) {
    return wait.awaited.kind == Kind::pipe_writer && is_fork_server(node, *each);
  });
  if (server != wait.targets.end() && wait.targets.size() == 1)
    return wait_through(node, node.member_of(**server));
  // Beside other pipes, as a queue's, it is the workers that write.
  if (server != wait.targets.end()) wait.targets.erase(server);
  // It has gone on to wait for another in the same place.
  return wait.targets.empty() && !standing.awaited.threads.empty() ? ThreadWait() : wait;
}

ProcessThread describe_thread(const NodeThreads& node, const Thread& thread, const Member& program) {
  const Member& member = node.member_of(thread);
  const Process& process = *member.process;
  ProcessThread described{node.position_of(thread), kinship_of(node, member, program),
                          std::string(base_name(process.program)), process.pid, process.rank};
  const ThreadWait wait = wait_of(node, thread);
  described.thread.awaits = wait.awaited.kind;
  described.thread.is_followed = !wait.targets.empty();
  return described;
}

WaitChain follow_wait(const NodeThreads& node, const Thread& first, const Member& program) {
  WaitChain chain;
  std::vector<const Thread*> threads{&first};
  while (chain.steps.size() < most_steps) {
    const Thread& thread = *threads.back();
    const ThreadWait wait = wait_of(node, thread);
    chain.steps.push_back({describe_thread(node, thread, program), wait.awaited.name, wait.awaited.outsider,
                           std::max<size_t>(wait.targets.size(), 1) - 1});
    if (wait.awaited.kind == Kind::pool || node.stack_of(thread).meanings.has(Meaning::queue))
      chain.dead_worker = dead_worker_of(node, node.member_of(thread));
    if (wait.targets.empty() || chain.dead_worker) {
      chain.coroutines = coroutines_of(node, thread);
      break;
    }
    const Thread* next = most_telling(node, wait.targets);
    const auto earlier = std::ranges::find(threads, next);
    if (earlier != threads.end()) chain.cycle_start = earlier - threads.begin();
    threads.push_back(next);
    if (chain.cycle_start) break;
  }
  chain.is_deadlock = chain.cycle_start.has_value();
  for (size_t i = chain.cycle_start.value_or(most_steps); i < chain.steps.size(); ++i)
    chain.is_deadlock &= is_inescapable(node, chain.steps[i], *threads[i + 1]);
  return chain;
}

}  // namespace jobwake
