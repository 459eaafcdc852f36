#include "analyzer/diagnose/rank_call.hpp"

#include <algorithm>

#include "analyzer/account/members.hpp"

namespace jobwake {
namespace {

bool has_gpu_collectives(const RankPosition& rank, const StackTable& stacks) {
  return std::ranges::any_of(rank.threads, [&](const ThreadPosition& each) {
    return stacks[each.stack].meanings.has(Meaning::gpu_collectives);
  });
}

void take_call_of_delegate(RankPosition& rank, StackTable& stacks) {
  ThreadPosition& caller = rank.threads.front();
  const Stack& own = stacks[caller.stack];
  if (!own.meanings.has(Meaning::delegates) || own.wait.kind != WaitKind::lock) return;
  const auto delegate = std::ranges::find_if(rank.threads, [&](const ThreadPosition& each) {
    const Stack& stack = stacks[each.stack];
    return (stack.communication || stack.is_in_gpu_call) && stack.own_frame &&
           !is_service_thread(each.main, stack);
  });
  if (delegate != rank.threads.end()) caller.stack = stacks.with_call_of(caller.stack, delegate->stack);
}

std::vector<StackId> collectives_seen_in(const NodeThreads& node, const Member& program) {
  const Thread* main = node.main_thread_of(program);
  const ThreadWeights* weights = main ? weights_of(node.recording(), *main) : nullptr;
  if (!weights) return {};
  std::vector<StackId> seen;
  for (const uint32_t path : weights->blocked_us.paths) {
    const StackId stack = node.stacks().sampled(path);
    if (node.stacks()[stack].communication) seen.push_back(stack);
  }
  return seen;
}

}  // namespace

void find_call_of_rank(const NodeThreads& node, const Member& program, RankPosition& rank) {
  StackTable& stacks = node.stacks();
  take_call_of_delegate(rank, stacks);
  if (stacks[rank.stack()].is_in_gpu_call && has_gpu_collectives(rank, stacks))
    rank.threads.front().stack = stacks.as_communication(rank.stack());

  const auto caller = std::ranges::find_if(rank.threads, [&](const ThreadPosition& each) {
    const Stack& stack = stacks[each.stack];
    return stack.communication && stack.own_frame && !is_service_thread(each.main, stack);
  });
  if (caller != rank.threads.end()) std::rotate(rank.threads.begin(), caller, caller + 1);
  if (stacks[rank.stack()].meanings.is_communication())
    rank.collectives_seen = collectives_seen_in(node, program);
}

}  // namespace jobwake
