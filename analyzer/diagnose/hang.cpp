#include "analyzer/diagnose/hang.hpp"

#include <algorithm>
#include <set>

#include "analyzer/diagnose/prospect.hpp"
#include "analyzer/diagnose/wait_graph.hpp"
#include "lib/frames/mpi_calls.hpp"

namespace jobwake {
namespace {

bool is_alive(const RankPosition& rank) { return rank.status == RankStatus::alive && !rank.threads.empty(); }
bool is_stopped(const RankPosition& rank) { return rank.threads.front().state == ThreadState::stopped; }

bool waits_for_ranks(const RankPosition& rank, const StackTable& stacks) {
  return stacks[rank.stack()].communication && !is_stopped(rank);
}

/// The stack must be a sample's, and in communication.
MpiCall call_of(const RankPosition& rank, const StackTable& stacks) {
  const Function& function = stacks.function_at(stacks[rank.stack()].frames.front());
  return function.role == FrameRole::cuda ? MpiCall::collective : call_kind_of(function);
}

/// A call that all ranks are in can end, so this is also what a loop of nothing but that call looks like.
bool all_in_one_exchange(const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  if (!stacks[ranks.front().stack()].communication) return false;
  const MpiCall call = call_of(ranks.front(), stacks);
  const bool can_end = is_collective(call) || call == MpiCall::send_and_receive || call == MpiCall::local;
  return can_end && std::ranges::all_of(ranks, [&](const RankPosition& rank) {
           return is_alive(rank) && waits_for_ranks(rank, stacks) && rank.stack() == ranks.front().stack();
         });
}

using Ranks = std::vector<const RankPosition*>;

/// Leaves out the ranks of the most common stack, if no other is as common.
Ranks without_majority(Ranks ranks) {
  std::map<StackId, size_t> counts;
  for (const RankPosition* rank : ranks) ++counts[rank->stack()];
  size_t most = 0;
  for (const auto& [stack, count] : counts) most = std::max(most, count);
  const auto leaders = std::ranges::count_if(counts, [&](const auto& each) { return each.second == most; });
  if (counts.size() > 1 && leaders == 1)
    std::erase_if(ranks, [&](const RankPosition* rank) { return counts[rank->stack()] == most; });
  return ranks;
}

bool is_in_framework(const RankPosition& rank, const StackTable& stacks) {
  const Stack& stack = stacks[rank.stack()];
  return stack.communication && (stack.is_in_gpu_call || stack.meanings.is_communication());
}

/// With no majority, a rank is odd if another waits in a call that is also its own: one that a framework
/// makes for all, or one that it has made before.
Ranks those_that_left_out_a_call(const Ranks& ranks, const StackTable& stacks) {
  std::set<StackId> calls;
  for (const RankPosition* rank : ranks) calls.insert(rank->stack());
  const auto is_of_all = [&](StackId call) {
    return stacks[call].meanings.has(Meaning::implicit) || stacks[call].is_in_gpu_call;
  };
  Ranks odd;
  std::ranges::copy_if(ranks, std::back_inserter(odd), [&](const RankPosition* rank) {
    return !is_of_all(rank->stack()) && std::ranges::any_of(calls, [&](StackId call) {
      return call != rank->stack() &&
             (is_of_all(call) || std::ranges::count(rank->collectives_seen, call) > 0);
    });
  });
  return odd.empty() ? ranks : odd;
}

bool are_in_different_collectives(const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  bool differ = false;
  for (const RankPosition& rank : ranks) {
    if (!is_alive(rank) || !is_in_framework(rank, stacks) || !is_collective(call_of(rank, stacks)))
      return false;
    differ |= rank.stack() != ranks.front().stack();
  }
  return differ;
}

}  // namespace

std::optional<Hang> judge_hang(const std::vector<RankPosition>& ranks, const StackTable& stacks,
                               Duration certain_after) {
  const bool others_wait = std::ranges::any_of(
      ranks, [&](const RankPosition& rank) { return is_alive(rank) && waits_for_ranks(rank, stacks); });
  uint64_t quiet_us = UINT64_MAX;
  bool all_stopped = true;
  bool thin = false;
  bool any_deadlocked = false;
  bool all_wait = true;
  bool any_in_gpu_call = false;
  Prospect wait = Prospect::on_lock;
  for (const RankPosition& rank : ranks) {
    if (rank.status == RankStatus::held) return std::nullopt;
    thin |= rank.status == RankStatus::silent;
    if (!is_alive(rank)) continue;
    quiet_us = std::min(quiet_us, others_wait || is_deadlocked(rank) ? rank.quiet_us : rank.pulseless_us);
    all_stopped &= is_stopped(rank);
    any_deadlocked |= is_deadlocked(rank);
    if (waits_for_ranks(rank, stacks)) {
      thin |= is_mpi_poll(stacks.function_at(stacks[rank.stack()].frames.front()).name);
      thin |= call_of(rank, stacks) == MpiCall::file;
      any_in_gpu_call |= stacks[rank.stack()].is_in_gpu_call;
    } else {
      all_wait = false;
      wait = std::max(wait, prospect_of(rank, stacks, others_wait));
    }
  }
  // Where all wait, one of them may do so for a long kernel of its own.
  if (all_wait && any_in_gpu_call) wait = Prospect::may_end;
  // A program that sleeps with no one waiting for it means to.
  if (all_stopped || wait == Prospect::progress || (wait == Prospect::sleep && !others_wait))
    return std::nullopt;

  const uint64_t certain_us = to_us(certain_after);
  const bool could_be_loop = all_in_one_exchange(ranks, stacks);
  const uint64_t suspect_us = could_be_loop              ? certain_us
                              : wait < Prospect::may_end ? certain_us / 20
                              : others_wait              ? certain_us / 5
                                                         : certain_us;
  if (quiet_us < std::max<uint64_t>(suspect_us, 1'000'000)) return std::nullopt;
  thin |= could_be_loop || wait >= Prospect::on_timer || (wait == Prospect::on_input && !others_wait);
  return Hang{thin || (quiet_us < certain_us && !any_deadlocked), quiet_us,
              are_in_different_collectives(ranks, stacks)};
}

bool stands_in_mpi(const RankPosition& rank, const StackTable& stacks, Duration certain_after) {
  return is_alive(rank) && !rank.exact && waits_for_ranks(rank, stacks) &&
         rank.quiet_us >= std::max<uint64_t>(to_us(certain_after) / 20, 1'000'000);
}

std::vector<RankPosition> culprits_of_hang(const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  Ranks outside;
  Ranks gone;
  Ranks in_pairs;
  Ranks in_collectives;
  for (const RankPosition& rank : ranks) {
    if (!is_alive(rank)) {
      gone.push_back(&rank);
    } else if (!waits_for_ranks(rank, stacks)) {
      outside.push_back(&rank);
    } else {
      (is_collective(call_of(rank, stacks)) ? in_collectives : in_pairs).push_back(&rank);
    }
  }
  Ranks culprits = !outside.empty() ? outside : gone;
  if (culprits.empty()) {
    // Where many wait for messages and few in a collective call, those few have left out a send.
    const bool few_went_ahead = !in_collectives.empty() && in_pairs.size() > 2 * in_collectives.size();
    culprits = without_majority(in_pairs.empty() || few_went_ahead ? in_collectives : in_pairs);
    if (culprits.size() == ranks.size() && are_in_different_collectives(ranks, stacks))
      culprits = those_that_left_out_a_call(culprits, stacks);
  }
  // One that waits for a lock or a pipe of another rank's is held up itself.
  std::ranges::stable_partition(culprits, [](const RankPosition* rank) {
    return !rank->chain || rank->chain->steps.back().waiter.kinship != Kinship::other_rank;
  });
  std::vector<RankPosition> copies;
  for (const RankPosition* rank : culprits) copies.push_back(*rank);
  return copies;
}

void judge_waits(const std::vector<RankPosition>& ranks, const StackTable& stacks, Duration certain_after,
                 Diagnosis& diagnosis) {
  const auto rank_at = [&](uint32_t number) -> const RankPosition& {
    return *std::ranges::partition_point(ranks, [&](const RankPosition& each) { return each.rank < number; });
  };

  // Nodes are read at different moments, so a loop of nothing but this call can look like a cycle.
  const auto may_loop = [&](const RankPosition& rank) {
    return call_of(rank, stacks) == MpiCall::send_and_receive;
  };
  std::vector<Waiter> waiters;
  for (const RankQueue& queue : diagnosis.queues) {
    const RankPosition& rank = rank_at(queue.rank);
    if (!is_alive(rank) || rank.exact || !waits_for_ranks(rank, stacks)) continue;
    const bool has_stood = stands_in_mpi(rank, stacks, certain_after) && !may_loop(rank);
    if (diagnosis.hang || has_stood) waiters.push_back({&queue, call_of(rank, stacks)});
  }
  diagnosis.wait_cycles = find_wait_cycles(diagnosis.queues, waiters);
  diagnosis.near_misses = find_near_misses(diagnosis.queues, waiters);
  if (!diagnosis.hang || diagnosis.wait_cycles.empty()) return;

  std::erase_if(diagnosis.culprits,
                [&](const RankPosition& rank) { return is_alive(rank) && waits_for_ranks(rank, stacks); });
  std::vector<RankPosition> in_cycles;
  for (const WaitCycle& cycle : diagnosis.wait_cycles) {
    for (const RankMessage& step : cycle) in_cycles.push_back(rank_at(step.rank));
  }
  diagnosis.hang->suspected &= std::ranges::all_of(in_cycles, may_loop);
  diagnosis.culprits.insert(diagnosis.culprits.begin(), in_cycles.begin(), in_cycles.end());
}

std::optional<RankPosition> latest_worker(const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  const RankPosition* latest = nullptr;
  const auto order = [&](const RankPosition& rank) {
    return std::pair(waits_for_ranks(rank, stacks), rank.quiet_us / 1'000'000);
  };
  for (const RankPosition& rank : ranks) {
    if (is_alive(rank) && (!latest || order(rank) < order(*latest))) latest = &rank;
  }
  return latest ? std::optional(*latest) : std::nullopt;
}

}  // namespace jobwake
