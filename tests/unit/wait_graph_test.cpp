// What the queues prove, and what they do not.

#include "analyzer/diagnose/wait_graph.hpp"
#include "analyzer/diagnose/runtimes.hpp"
#include "tests/support/shell.hpp"

namespace jobwake::test {
namespace {

PendingMessage from(std::optional<uint32_t> peer, uint32_t tag = 1) {
  return {.peer = peer, .world_peer = peer, .tag = tag};
}
PendingMessage to(uint32_t peer, uint32_t tag = 1) {
  return {.is_send = true, .peer = peer, .world_peer = peer, .tag = tag};
}
PendingMessage awaited(PendingMessage message) {
  message.awaited = true;
  return message;
}

using Cycles = std::vector<std::vector<uint32_t>>;

/// Ranks are numbered in order. One with an empty call is at work.
Cycles cycles_of(const std::vector<std::pair<const char*, std::vector<PendingMessage>>>& ranks) {
  std::vector<RankQueue> queues;
  queues.reserve(ranks.size());
  std::vector<Waiter> waiters;
  for (const auto& [call, pending] : ranks) {
    queues.push_back({static_cast<uint32_t>(queues.size()), pending});
    if (*call) waiters.push_back({&queues.back(), mpi_call_named(call)});
  }
  Cycles cycles;
  for (const WaitCycle& cycle : find_wait_cycles(queues, waiters)) {
    cycles.emplace_back();
    for (const RankMessage& step : cycle) cycles.back().push_back(step.rank);
  }
  return cycles;
}

}  // namespace

TEST(WaitGraph, HasTheRanksOfACycleButNotThoseBehindIt) {
  EXPECT_EQ(cycles_of({{"MPI_Recv", {from(2)}},
                       {"MPI_Send", {to(3)}},
                       {"mpi_recv_", {from(1, 2)}},
                       {"MPI_Wait", {from(2)}},
                       {"MPI_Recv", {from(4)}}}),
            (Cycles{{1, 3, 2}, {4}}));
}

TEST(WaitGraph, HasNoCycleWhereOneWayOutIsLeft) {
  EXPECT_EQ(cycles_of({{"MPI_Recv", {from(std::nullopt)}}, {"MPI_Recv", {from(0)}}}), Cycles());
  EXPECT_EQ(cycles_of({{"MPI_Send", {to(1)}}, {"MPI_Recv", {from(0)}}}), Cycles());
  EXPECT_EQ(cycles_of({{"", {from(1)}}, {"MPI_Recv", {from(0)}}}), Cycles());
  EXPECT_EQ(cycles_of({{"MPI_Barrier", {from(1)}}, {"MPI_Recv", {from(0)}}}), Cycles());
  EXPECT_EQ(cycles_of({{"MPI_Waitany", {awaited(from(1)), awaited(from(2))}},
                       {"MPI_Recv", {from(0)}},
                       {"MPI_Recv", {from(3)}},
                       {"", {}}}),
            Cycles());
}

TEST(WaitGraph, HasACycleThroughAnyOneRequestOfWaitall) {
  EXPECT_EQ(
      cycles_of({{"MPI_Waitall", {awaited(from(2)), awaited(from(1))}}, {"MPI_Recv", {from(0)}}, {"", {}}}),
      (Cycles{{0, 1}}));
  EXPECT_EQ(cycles_of({{"MPI_Waitall", {awaited(from(2)), from(1)}}, {"MPI_Recv", {from(0)}}, {"", {}}}),
            Cycles());
}

TEST(WaitGraph, TakesARingOfManyRanks) {
  constexpr uint32_t count = 100'000;
  std::vector<std::pair<const char*, std::vector<PendingMessage>>> ranks;
  ranks.reserve(count);
  for (uint32_t rank = 0; rank < count; ++rank) ranks.push_back({"MPI_Recv", {from((rank + 1) % count)}});
  EXPECT_EQ(cycles_of(ranks).at(0).size(), count);
  ranks.back().first = "";
  EXPECT_EQ(cycles_of(ranks), Cycles());
}

TEST(QueuesOfARank, CountIfTheyWereReadAtAnyTimeOfItsStandstill) {
  const auto count_if_read_at = [](uint64_t time_us) {
    Recording recording;
    recording.progress.emplace().recorded_until_us = 9'000'000;
    MessageQueues& queues = recording.message_queues.emplace_back();
    queues.time_us = time_us;
    queues.pending = {to(1)};
    const RankPosition rank{.threads = {{.since_us = 1'000'000, .until_us = 2'800'000}}};
    StackTable stacks;
    Diagnosis diagnosis;
    read_runtimes(recording, {rank}, 3'000'000, stacks, diagnosis);
    return !diagnosis.queues.empty();
  };
  EXPECT_FALSE(count_if_read_at(900'000));
  EXPECT_TRUE(count_if_read_at(2'000'000));
  EXPECT_TRUE(count_if_read_at(2'900'000)) << "after the last look at the rank, and before the teardown";
  EXPECT_FALSE(count_if_read_at(5'000'000));
}

}  // namespace jobwake::test
