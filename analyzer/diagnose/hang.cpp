#include "analyzer/diagnose/hang.hpp"

#include <algorithm>

#include "analyzer/diagnose/wait_graph.hpp"
#include "lib/frames/mpi_calls.hpp"

namespace jobwake {
namespace {

bool is_alive(const RankPosition& rank) { return rank.status == RankStatus::alive && !rank.threads.empty(); }
bool is_stopped(const RankPosition& rank) { return rank.threads.front().state == ThreadState::stopped; }

bool waits_in_mpi(const RankPosition& rank, const StackTable& stacks) {
  return stacks[rank.stack()].mpi_call && !is_stopped(rank);
}

/// How a rank outside of MPI waits, by the least hopeless of the program's threads.
enum class Prospect { on_lock, on_input, may_end, sleep, progress };

Prospect prospect_of(const ThreadPosition& thread, WaitKind wait) {
  if (thread.state == ThreadState::stopped) return Prospect::on_lock;
  if (wait == WaitKind::sleep) return Prospect::sleep;
  // One long read or write counts its bytes only at its end, but wakes for each piece.
  const bool transfers = is_io(wait) || wait == WaitKind::file_lock || wait == WaitKind::message;
  if (thread.wakes) return transfers ? Prospect::progress : Prospect::may_end;
  if (thread.state == ThreadState::in_device_wait) return Prospect::may_end;
  switch (wait) {
    case WaitKind::poll:
    case WaitKind::sync:
    case WaitKind::unknown: return Prospect::may_end;
    case WaitKind::none:
    case WaitKind::lock:
    case WaitKind::signal: return Prospect::on_lock;
    default: return Prospect::on_input;
  }
}

Prospect prospect_of(const RankPosition& rank, const StackTable& stacks) {
  // Its step is none of ours, or it would be the one that is diagnosed.
  if (rank.program == "srun") return Prospect::progress;
  Prospect wait = Prospect::on_lock;
  for (const ThreadPosition& thread : rank.threads) {
    const Stack& stack = stacks[thread.stack];
    if (!stack.mpi_call && (thread.main || stack.own_frame))
      wait = std::max(wait, prospect_of(thread, stack.wait.kind));
    // The child's own wait is not looked at.
    if (thread.main && stack.wait.kind == WaitKind::child) wait = std::max(wait, Prospect::may_end);
  }
  return wait;
}

/// The stack must be a sample's, and in MPI.
MpiCall call_of(const RankPosition& rank, const StackTable& stacks) {
  return mpi_call_named(stacks.function_at(stacks[rank.stack()].frames.front()).name);
}

/// A call that all ranks are in can end, so this is also what a loop of nothing but that call looks like.
bool all_in_one_exchange(const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  if (!stacks[ranks.front().stack()].mpi_call) return false;
  const MpiCall call = call_of(ranks.front(), stacks);
  const bool can_end = is_collective(call) || call == MpiCall::send_and_receive || call == MpiCall::local;
  return can_end && std::ranges::all_of(ranks, [&](const RankPosition& rank) {
           return is_alive(rank) && waits_in_mpi(rank, stacks) && rank.stack() == ranks.front().stack();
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

}  // namespace

std::optional<Hang> judge_hang(const std::vector<RankPosition>& ranks, const StackTable& stacks,
                               Duration certain_after) {
  uint64_t quiet_us = UINT64_MAX;
  bool any_in_mpi = false;
  bool all_stopped = true;
  bool thin = false;
  Prospect wait = Prospect::on_lock;
  for (const RankPosition& rank : ranks) {
    if (rank.status == RankStatus::held) return std::nullopt;
    thin |= rank.status == RankStatus::silent;
    if (!is_alive(rank)) continue;
    quiet_us = std::min(quiet_us, rank.quiet_us);
    all_stopped &= is_stopped(rank);
    if (waits_in_mpi(rank, stacks)) {
      any_in_mpi = true;
      thin |= is_mpi_poll(stacks.function_at(stacks[rank.stack()].frames.front()).name);
    } else {
      wait = std::max(wait, prospect_of(rank, stacks));
    }
  }
  // A program that sleeps with no one waiting for it means to.
  if (all_stopped || wait == Prospect::progress || (wait == Prospect::sleep && !any_in_mpi))
    return std::nullopt;
  const uint64_t certain_us = to_us(certain_after);
  const bool could_be_loop = all_in_one_exchange(ranks, stacks);
  thin |= could_be_loop;
  const uint64_t suspect_us = could_be_loop              ? certain_us
                              : wait < Prospect::may_end ? certain_us / 20
                              : any_in_mpi               ? certain_us / 4
                                                         : certain_us;
  if (quiet_us < std::max<uint64_t>(suspect_us, 1'000'000)) return std::nullopt;
  thin |= wait >= Prospect::may_end || (wait == Prospect::on_input && !any_in_mpi);
  return Hang{thin || quiet_us < certain_us, quiet_us};
}

bool stands_in_mpi(const RankPosition& rank, const StackTable& stacks, Duration certain_after) {
  return is_alive(rank) && !rank.exact && waits_in_mpi(rank, stacks) &&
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
    } else if (!waits_in_mpi(rank, stacks)) {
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
  }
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
    if (!is_alive(rank) || rank.exact || !waits_in_mpi(rank, stacks)) continue;
    const bool has_stood = stands_in_mpi(rank, stacks, certain_after) && !may_loop(rank);
    if (diagnosis.hang || has_stood) waiters.push_back({&queue, call_of(rank, stacks)});
  }
  diagnosis.wait_cycles = find_wait_cycles(diagnosis.queues, waiters);
  diagnosis.near_misses = find_near_misses(diagnosis.queues, waiters);
  if (!diagnosis.hang || diagnosis.wait_cycles.empty()) return;

  std::erase_if(diagnosis.culprits,
                [&](const RankPosition& rank) { return is_alive(rank) && waits_in_mpi(rank, stacks); });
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
    return std::pair(waits_in_mpi(rank, stacks), rank.quiet_us / 1'000'000);
  };
  for (const RankPosition& rank : ranks) {
    if (is_alive(rank) && (!latest || order(rank) < order(*latest))) latest = &rank;
  }
  return latest ? std::optional(*latest) : std::nullopt;
}

}  // namespace jobwake
