#include "analyzer/diagnose/prospect.hpp"

#include "analyzer/diagnose/node_threads.hpp"

namespace jobwake {
namespace {

using Kind = Blocker::Kind;

Prospect prospect_of(const ThreadPosition& thread, const Stack& stack) {
  const WaitKind wait = stack.wait.kind;
  if (thread.state == ThreadState::stopped) return Prospect::on_lock;
  if (thread.awaits == Kind::step) return Prospect::on_timer;
  // A long kernel looks like one that never ends.
  if (stack.is_in_gpu_call) return Prospect::progress;
  if (wait == WaitKind::sleep || thread.awaits == Kind::connection) return Prospect::sleep;
  // One long read or write counts its bytes only at its end, but wakes for each piece.
  const bool transfers = is_io(wait) || wait == WaitKind::file_lock || wait == WaitKind::message;
  if (thread.wakes && transfers) return Prospect::progress;
  if (thread.is_followed) return thread.is_timed || thread.wakes ? Prospect::on_timer : Prospect::on_lock;
  if (thread.wakes || thread.state == ThreadState::in_device_wait) return Prospect::may_end;
  if (wait == WaitKind::poll && stack.meanings.has(Meaning::event_loop) && !thread.is_timed)
    return Prospect::on_input;
  switch (wait) {
    case WaitKind::poll:
    case WaitKind::sync:
    case WaitKind::child:
    case WaitKind::unknown: return Prospect::may_end;
    case WaitKind::none:
    case WaitKind::lock:
    case WaitKind::signal: return thread.is_timed ? Prospect::on_timer : Prospect::on_lock;
    // What it waits for is not of the step, and has its own pace.
    case WaitKind::file_lock: return Prospect::on_timer;
    default:
      return stack.wait.channel == Channel::pipe && !thread.is_timed ? Prospect::on_input
                                                                     : Prospect::on_timer;
  }
}

/// Its step is none of ours, or it would be the one that is diagnosed.
bool runs_a_step(std::string_view program, const ThreadPosition& main) {
  return program == "srun" && main.awaits != Kind::step;
}

}  // namespace

bool is_deadlocked(const RankPosition& rank) {
  if (!rank.chain || !rank.chain->is_deadlock) return false;
  const std::vector<WaitStep>& steps = rank.chain->steps;
  return steps.front().waiter.thread.tid == rank.threads.front().tid &&
         std::ranges::none_of(steps, [](const WaitStep& step) { return step.waiter.thread.is_timed; });
}

Prospect prospect_of(const RankPosition& rank, const StackTable& stacks, bool others_wait) {
  if (runs_a_step(rank.program, rank.threads.front())) return Prospect::progress;
  Prospect best = Prospect::on_lock;
  const auto consider = [&](const ThreadPosition& thread) {
    const Stack& stack = stacks[thread.stack];
    if (stack.communication || is_service_thread(thread.main, stack) || !(thread.main || stack.own_frame))
      return;
    // It has woken again and again, and the thread that the others wait for has not.
    const bool is_heartbeat = !thread.main && !thread.is_awaited && thread.is_timed && thread.wakes;
    if (is_heartbeat && is_deadlocked(rank)) return;
    best = std::max(best, is_heartbeat && others_wait ? Prospect::on_timer : prospect_of(thread, stack));
  };
  for (const ThreadPosition& thread : rank.threads) consider(thread);
  // Without Python's frames, a wait for a pool's workers looks like any other.
  const bool may_await_any = stacks.is_in_interpreter(rank.stack());
  for (const ProcessThread& relative : rank.relatives) {
    if (!relative.thread.is_awaited && !may_await_any) continue;
    if (relative.thread.main && runs_a_step(relative.program, relative.thread)) return Prospect::progress;
    // A pool's fork server listens whatever becomes of the workers.
    if (!relative.thread.is_awaited && relative.thread.awaits == Kind::connection) {
      best = std::max(best, Prospect::may_end);
    } else {
      consider(relative.thread);
    }
  }
  return best;
}

}  // namespace jobwake
