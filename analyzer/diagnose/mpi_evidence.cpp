#include "analyzer/diagnose/mpi_evidence.hpp"

#include <algorithm>
#include <set>

#include "analyzer/diagnose/hang.hpp"
#include "analyzer/diagnose/logged_waits.hpp"

namespace jobwake {
namespace {

const RankPosition* position_of(std::span<const RankPosition> ranks, uint32_t number) {
  const auto found = std::ranges::lower_bound(ranks, number, {}, &RankPosition::rank);
  return found != ranks.end() && found->rank == number ? &*found : nullptr;
}

void blame(const std::vector<uint32_t>& numbers, const std::vector<RankPosition>& ranks,
           Diagnosis& diagnosis) {
  diagnosis.culprits.clear();
  for (const uint32_t number : numbers) {
    if (const RankPosition* rank = position_of(ranks, number)) diagnosis.culprits.push_back(*rank);
  }
}

/// A rank waits in that call, or in a later one on its communicator.
bool holds_up(const Mismatch& mismatch, const LoggedRanks& logs, const std::set<uint32_t>& waiting) {
  return std::ranges::any_of(waiting, [&](uint32_t number) {
    return std::ranges::any_of(logs.ranks().at(number).collectives, [&](const AwaitedCollective& call) {
      return call.communicator == mismatch.communicator.id && call.number >= mismatch.number;
    });
  });
}

/// A call's return address may lie in a library. A rank that stands in the call has the program's own line.
void take_places_from_stacks(Mismatch& mismatch, const LoggedRanks& logs,
                             const std::vector<RankPosition>& ranks, const StackTable& stacks) {
  for (Mismatch::Party& party : mismatch.parties) {
    const LoggedRank* logged = logs.find(party.ranks.front());
    const RankPosition* rank = position_of(ranks, party.ranks.front());
    if (!logged || !rank || !logged->blocked_in || logged->blocked_in->function != party.call.function)
      continue;
    const bool is_in_it = party.is_absent || (logged->collectives.size() == 1 &&
                                              logged->collectives.front().number == mismatch.number);
    const Stack& stack = stacks[rank->stack()];
    if (is_in_it && stack.communication && stack.own_frame)
      party.call.location = stack.frames[*stack.own_frame];
  }
}

std::vector<uint32_t> odd_ranks_of(const Mismatch& mismatch) {
  const auto is_absent = [](const Mismatch::Party& party) { return party.is_absent; };
  const bool any_absent = std::ranges::any_of(mismatch.parties, is_absent);
  const bool has_majority = mismatch.parties.front().ranks.size() > mismatch.parties.back().ranks.size();
  std::vector<uint32_t> odd;
  for (const Mismatch::Party& party : mismatch.parties) {
    const bool is_first = &party == &mismatch.parties.front();
    // If few make a call that many do not, those few are the odd ones.
    const bool is_odd = any_absent && !has_majority ? !party.is_absent : !is_first || !has_majority;
    if (is_odd) odd.insert(odd.end(), party.ranks.begin(), party.ranks.end());
  }
  std::ranges::sort(odd);
  return odd;
}

/// Where the queues have told more, their word stands.
void take_waits(LoggedWaits waits, const std::vector<RankPosition>& ranks, Diagnosis& diagnosis) {
  if (diagnosis.queues.empty() || waits.near_misses.size() > diagnosis.near_misses.size())
    diagnosis.queues = std::move(waits.queues);
  if (waits.near_misses.size() >= diagnosis.near_misses.size())
    diagnosis.near_misses = std::move(waits.near_misses);
  diagnosis.abandoned = std::move(waits.abandoned);
  const bool has_cycles = !waits.cycles.empty() && waits.cycles.size() >= diagnosis.wait_cycles.size();
  if (has_cycles) diagnosis.wait_cycles = std::move(waits.cycles);
  if (!diagnosis.hang || (!has_cycles && diagnosis.abandoned.empty())) return;

  std::vector<uint32_t> culprits;
  for (const WaitCycle& cycle : diagnosis.wait_cycles) {
    for (const RankMessage& step : cycle) culprits.push_back(step.rank);
  }
  for (const RankMessage& each : diagnosis.abandoned) culprits.push_back(each.rank);
  blame(culprits, ranks, diagnosis);
  diagnosis.hang->suspected = false;
}

}  // namespace

void MpiEvidence::add(const Recording& recording, const std::string& step,
                      std::span<const RankPosition> standing, StackTable& stacks) {
  const PlaceOfPath place_of = [&](uint32_t path) {
    const Stack& stack = stacks[stacks.sampled(path)];
    return stack.frames.empty() ? no_location : stack.frames[stack.own_frame.value_or(0)];
  };
  for (const MpiProcess& process : recording.mpi_processes) {
    mismatches_.add(process, step, place_of);
    const RankPosition* rank = position_of(standing, process.communicators.front().rank);
    // A rank that has finalized may have exited, and left only its script.
    const bool is_the_ranks =
        rank && (rank->process == process.process || process.stage == MpiStage::finalized);
    if (is_the_ranks && process.is_comparable) worlds_[world_of(process, step)].add(process, place_of);
  }
}

void MpiEvidence::judge(const std::vector<RankPosition>& ranks, const StackTable& stacks,
                        Duration certain_after, Diagnosis& diagnosis) {
  diagnosis.mismatches = mismatches_.take();
  const auto world = std::ranges::find_if(worlds_, [](const auto& each) {
    return std::ranges::any_of(each.second.ranks(),
                               [](const auto& rank) { return rank.second.blocked_in.has_value(); });
  });
  if (world == worlds_.end()) return;
  const LoggedRanks& logs = world->second;

  std::set<uint32_t> waiting;
  uint64_t quiet_us = UINT64_MAX;
  bool all_stand_in_mpi = true;
  for (const RankPosition& rank : ranks) {
    const LoggedRank* logged = logs.find(rank.rank);
    if (logged && logged->has_left) continue;
    const bool stands = logged && logged->blocked_in &&
                        stands_in_mpi(rank, stacks, diagnosis.hang ? Duration() : certain_after);
    if (stands) waiting.insert(rank.rank);
    all_stand_in_mpi &= stands;
    quiet_us = std::min(quiet_us, rank.quiet_us);
  }
  LoggedWaits waits = find_logged_waits(logs, waiting, stacks.names());
  const auto cause = std::ranges::find_if(diagnosis.mismatches, [&](const Mismatch& each) {
    return each.world == world->first && all_stand_in_mpi && holds_up(each, logs, waiting);
  });
  const bool has_cause = cause != diagnosis.mismatches.end();
  const bool is_proven = has_cause || !waits.cycles.empty() || !waits.abandoned.empty();
  if (is_proven && all_stand_in_mpi && !diagnosis.hang) diagnosis.hang = Hang{false, quiet_us};

  if (has_cause) diagnosis.hang_mismatch = cause - diagnosis.mismatches.begin();
  for (Mismatch& missing : waits.missing_calls) {
    missing.world = world->first;
    const auto is_same = [&](const Mismatch& each) {
      return each.world == missing.world && each.communicator.id == missing.communicator.id;
    };
    if (std::ranges::none_of(diagnosis.mismatches, is_same))
      diagnosis.mismatches.push_back(std::move(missing));
  }
  for (Mismatch& mismatch : diagnosis.mismatches) {
    if (mismatch.world == world->first) take_places_from_stacks(mismatch, logs, ranks, stacks);
  }
  take_waits(std::move(waits), ranks, diagnosis);
  if (!diagnosis.hang_mismatch || !diagnosis.hang) return;
  blame(odd_ranks_of(diagnosis.mismatches[*diagnosis.hang_mismatch]), ranks, diagnosis);
  diagnosis.hang->suspected = false;
}

}  // namespace jobwake
