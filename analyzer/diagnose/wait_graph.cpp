#include "analyzer/diagnose/wait_graph.hpp"

#include <algorithm>
#include <set>

namespace jobwake {
namespace {

constexpr size_t max_near_misses = 100;

const RankQueue* queue_of(const std::vector<RankQueue>& queues, std::optional<uint32_t> rank) {
  const auto found =
      std::ranges::partition_point(queues, [&](const RankQueue& each) { return each.rank < rank; });
  return found != queues.end() && found->rank == rank ? &*found : nullptr;
}

struct Agreement {
  bool in_tag = false;
  bool in_communicator = false;
};

/// Of a rank's message with one of its peer's; none unless one goes where the other comes from.
std::optional<Agreement> agreement(uint32_t rank, const PendingMessage& own, const PendingMessage& theirs) {
  if (own.is_send == theirs.is_send || (theirs.world_peer && theirs.world_peer != rank)) return std::nullopt;
  return Agreement{!own.tag || !theirs.tag || own.tag == theirs.tag, own.communicator == theirs.communicator};
}

/// It cannot complete before its peer makes another call.
bool needs_its_peer(const std::vector<RankQueue>& queues, uint32_t rank, const PendingMessage& message) {
  if (message.matched || !message.world_peer) return false;
  const RankQueue* peer = queue_of(queues, message.world_peer);
  return !peer ||
         (peer->omitted == 0 && std::ranges::none_of(peer->pending, [&](const PendingMessage& theirs) {
            const auto agrees = agreement(rank, message, theirs);
            return agrees && agrees->in_tag && agrees->in_communicator;
          }));
}

/// What a call waits for. The queues mostly do not say, and then any message of the right kind may end it.
struct Needs {
  std::vector<const PendingMessage*> messages;
  bool all = false;
};

bool may_wait_for(MpiCall call, const PendingMessage& message) {
  switch (call) {
    case MpiCall::send: return message.is_send;
    case MpiCall::receive: return !message.is_send;
    case MpiCall::send_and_receive:
    case MpiCall::wait:
    case MpiCall::wait_for_all: return true;
    default: return false;
  }
}

Needs needs_of(const Waiter& waiter) {
  const std::vector<PendingMessage>& pending = waiter.queue->pending;
  const bool any_awaited =
      std::ranges::any_of(pending, [](const PendingMessage& each) { return each.awaited; });
  Needs needs{.all = any_awaited && waiter.call == MpiCall::wait_for_all};
  if (waiter.queue->omitted > 0) return needs;
  for (const PendingMessage& message : pending) {
    if (may_wait_for(waiter.call, message) && (message.awaited || !any_awaited))
      needs.messages.push_back(&message);
  }
  return needs;
}

struct Stuck {
  std::vector<const PendingMessage*> hopeless;  ///< Those whose peer is stuck too, as far as is known yet.
  size_t least = 0;                             ///< It is stuck while it has this many.
  std::vector<uint32_t> waiters;
};

/// Starts from all that may be stuck, and frees each that depends on one that is not.
std::map<uint32_t, Stuck> stuck_ranks(const std::vector<RankQueue>& queues, std::span<const Waiter> waiters) {
  std::map<uint32_t, Stuck> stuck;
  for (const Waiter& waiter : waiters) {
    const uint32_t rank = waiter.queue->rank;
    const Needs needs = needs_of(waiter);
    stuck[rank].least = needs.all ? 1 : std::max<size_t>(1, needs.messages.size());
    for (const PendingMessage* message : needs.messages) {
      if (!needs_its_peer(queues, rank, *message)) continue;
      stuck[rank].hopeless.push_back(message);
      stuck[*message->world_peer].waiters.push_back(rank);
    }
  }
  std::vector<uint32_t> doubtful;
  doubtful.reserve(stuck.size());
  for (const auto& [rank, each] : stuck) doubtful.push_back(rank);
  while (!doubtful.empty()) {
    const auto entry = stuck.find(doubtful.back());
    doubtful.pop_back();
    if (entry == stuck.end() || entry->second.hopeless.size() >= std::max<size_t>(1, entry->second.least))
      continue;
    const auto freed = stuck.extract(entry);
    for (const uint32_t rank : freed.mapped().waiters) {
      if (!stuck.contains(rank)) continue;
      std::erase_if(stuck[rank].hopeless,
                    [&](const PendingMessage* each) { return each->world_peer == freed.key(); });
      doubtful.push_back(rank);
    }
  }
  return stuck;
}

}  // namespace

std::vector<WaitCycle> find_wait_cycles(const std::vector<RankQueue>& queues,
                                        std::span<const Waiter> waiters) {
  const std::map<uint32_t, Stuck> stuck = stuck_ranks(queues, waiters);
  std::vector<WaitCycle> cycles;
  std::set<uint32_t> visited;
  for (const auto& [start, each] : stuck) {
    WaitCycle walk;
    uint32_t rank = start;
    for (; visited.insert(rank).second; rank = *walk.back().message.world_peer)
      walk.push_back({rank, *stuck.at(rank).hopeless.front()});
    walk.erase(walk.begin(),
               std::ranges::find_if(walk, [&](const RankMessage& step) { return step.rank == rank; }));
    if (walk.empty()) continue;
    std::rotate(walk.begin(),
                std::ranges::min_element(walk, [](const auto& a, const auto& b) { return a.rank < b.rank; }),
                walk.end());
    cycles.push_back(std::move(walk));
  }
  return cycles;
}

std::vector<NearMiss> find_near_misses(const std::vector<RankQueue>& queues,
                                       std::span<const Waiter> waiters) {
  std::set<uint32_t> waiting;
  for (const Waiter& waiter : waiters) waiting.insert(waiter.queue->rank);
  std::vector<NearMiss> misses;
  for (const RankQueue& sender : queues) {
    for (const PendingMessage& send : sender.pending) {
      const RankQueue* receiver =
          send.is_send && misses.size() < max_near_misses ? queue_of(queues, send.world_peer) : nullptr;
      if (!receiver || !(waiting.contains(sender.rank) || waiting.contains(receiver->rank)) ||
          !needs_its_peer(queues, sender.rank, send))
        continue;
      const auto receive = std::ranges::find_if(receiver->pending, [&](const PendingMessage& each) {
        const auto agrees = agreement(sender.rank, send, each);
        const bool is_unmet = each.peer ? needs_its_peer(queues, receiver->rank, each) : !each.matched;
        return agrees && agrees->in_tag != agrees->in_communicator && is_unmet;
      });
      if (receive != receiver->pending.end())
        misses.push_back({{sender.rank, send}, {receiver->rank, *receive}});
    }
  }
  return misses;
}

}  // namespace jobwake
