// Works out from the message queues who waits for whom.
#pragma once

#include <span>

#include "analyzer/diagnose/diagnosis.hpp"
#include "lib/frames/mpi_calls.hpp"

namespace jobwake {

/// A rank that has stood for long in one MPI call.
struct Waiter {
  const RankQueue* queue = nullptr;
  MpiCall call = MpiCall::other;
};

/// Only those that the queues prove, each from its lowest rank. `queues` are in the order of their ranks.
std::vector<WaitCycle> find_wait_cycles(const std::vector<RankQueue>& queues,
                                        std::span<const Waiter> waiters);

std::vector<NearMiss> find_near_misses(const std::vector<RankQueue>& queues, std::span<const Waiter> waiters);

}  // namespace jobwake
