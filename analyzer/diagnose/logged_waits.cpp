#include "analyzer/diagnose/logged_waits.hpp"

#include <algorithm>

#include "analyzer/account/mpi/mismatch_words.hpp"
#include "analyzer/diagnose/wait_graph.hpp"

namespace jobwake {
namespace {

/// In the graph, a wait in a collective call is a receive from a member that has not come, with a tag that no
/// message has.
constexpr uint32_t collective_tag = UINT32_MAX;
constexpr size_t most_absent_named = 4;
constexpr size_t most_near_misses = 100;

/// What one of the things that a call waits for still needs.
struct Need {
  std::vector<PendingMessage> messages;
  bool is_certain = false;  ///< It has not ended, and needs each of those.
};

class WaitFinder {
 public:
  WaitFinder(const LoggedRanks& logs, const std::set<uint32_t>& waiting, const Names& names)
      : logs_(logs), waiting_(waiting), names_(names) {}

  LoggedWaits find() {
    std::vector<RankQueue> needs;
    std::vector<MpiCall> calls;
    for (const uint32_t number : waiting_) {
      const LoggedRank* rank = logs_.find(number);
      if (!rank || !rank->blocked_in) continue;
      const Need need = need_of(*rank);
      needs.push_back({number, need.messages});
      calls.push_back(need.is_certain ? MpiCall::wait_for_all : MpiCall::wait);
      note_if_abandoned(*rank, need);
    }
    std::vector<Waiter> waiters;
    waiters.reserve(needs.size());
    for (size_t i = 0; i < needs.size(); ++i) waiters.push_back({&needs[i], calls[i]});
    result_.cycles = find_wait_cycles(needs, waiters);
    for (WaitCycle& cycle : result_.cycles) {
      for (RankMessage& step : cycle) explain(step);
    }
    for (const RankMessage& step : result_.abandoned) look_for_near_miss(step);
    list_messages(std::move(needs));
    return std::move(result_);
  }

 private:
  PendingMessage pending(uint64_t communicator, bool is_send, std::optional<uint32_t> peer,
                         const LoggedMessage& message) {
    const LoggedRank* other = logs_.member(communicator, peer);
    const auto [words, is_new] = words_.try_emplace(communicator);
    if (is_new) words->second = communicator_words(logs_.communicator(communicator).name, names_);
    // JSON's readers keep 53 bits.
    return {.is_send = is_send,
            .communicator = communicator & ((uint64_t{1} << 53) - 1),
            .communicator_name = words->second,
            .peer = peer,
            .world_peer = other ? std::optional(other->rank) : std::nullopt,
            .tag = message.tag,
            .bytes = message.bytes,
            .awaited = true};
  }

  /// Empty if its counterpart has been posted.
  Need need_of(const LoggedRank& rank, const Awaited& awaited, bool is_counted) {
    const LoggedRank* peer = logs_.member(awaited.communicator, awaited.peer);
    const PendingMessage message =
        pending(awaited.communicator, awaited.is_send, awaited.peer, awaited.message);
    std::optional<Unmatched> unmatched;
    if (peer && is_counted)
      unmatched = awaited.is_send ? LoggedRanks::unmatched(rank, *peer, awaited.communicator)
                                  : LoggedRanks::unmatched(*peer, rank, awaited.communicator);
    if (!unmatched) return {{message}};
    if (std::ranges::count(awaited.is_send ? unmatched->sends : unmatched->receives, message.tag,
                           &LoggedMessage::tag) == 0)
      return {};
    // A small send ends without its receive.
    return {{message}, !awaited.is_send};
  }

  /// By their ranks in the communicator; those that wait themselves come first.
  const std::vector<uint32_t>& absent_from(const AwaitedCollective& call) {
    const auto [known, is_new] = absent_.try_emplace({call.communicator, call.number});
    if (!is_new) return known->second;
    for (const auto& [member, number] : logs_.communicator(call.communicator).members) {
      const LoggedRank& rank = logs_.ranks().at(number);
      const Membership* own = rank.in(call.communicator);
      if (rank.is_settled && own && own->collective_count < call.number) known->second.push_back(member);
    }
    std::ranges::stable_partition(known->second, [&](uint32_t member) {
      return waiting_.contains(logs_.member(call.communicator, member)->rank);
    });
    return known->second;
  }

  Need need_of(const LoggedRank& rank, const AwaitedCollective& call) {
    const std::vector<uint32_t>& absent = absent_from(call);
    const auto from = [&](std::optional<uint32_t> member) {
      return pending(call.communicator, false, member, {collective_tag});
    };
    const MpiRole role = mpi_function(call.site.function).role;
    const LoggedRank* root =
        role == MpiRole::from_root ? logs_.member(call.communicator, call.root) : nullptr;
    const Membership* roots = root && root->is_settled ? root->in(call.communicator) : nullptr;
    if (roots && roots->collective_count < call.number) return {{from(call.root)}, true};

    const bool is_root = rank.in(call.communicator)->rank == call.root;
    Need need{.is_certain = !absent.empty() && (role == MpiRole::among_all || role >= MpiRole::copy ||
                                                (role == MpiRole::to_root && is_root))};
    for (size_t i = 0; i < std::min(absent.size(), most_absent_named); ++i)
      need.messages.push_back(from(absent[i]));
    // It may wait for one that is not named, which nothing then proves to be stuck.
    if (!need.is_certain && absent.size() > most_absent_named) need.messages.push_back(from(std::nullopt));
    return need;
  }

  Need need_of(const LoggedRank& rank) {
    const MpiRole role = mpi_function(rank.blocked_in.value_or(CallSite()).function).role;
    std::vector<Need> parts;
    parts.reserve(rank.messages.size() + rank.collectives.size());
    for (const Awaited& each : rank.messages) parts.push_back(need_of(rank, each, role != MpiRole::probe));
    for (const AwaitedCollective& each : rank.collectives) parts.push_back(need_of(rank, each));
    const bool needs_all = role != MpiRole::wait_for_any;
    Need whole{.is_certain = needs_all && std::ranges::any_of(parts, &Need::is_certain)};
    if (rank.awaits_more && !whole.is_certain) return {};
    for (const Need& part : parts) {
      if (!needs_all && part.messages.empty()) return {};
      if (part.is_certain || !whole.is_certain)
        whole.messages.insert(whole.messages.end(), part.messages.begin(), part.messages.end());
    }
    return whole;
  }

  /// The one of the rank's that the message was made from.
  static const Awaited* origin_of(const LoggedRank& rank, const PendingMessage& message) {
    const auto found = std::ranges::find_if(rank.messages, [&](const Awaited& each) {
      return each.is_send == message.is_send && each.peer == message.peer &&
             each.message.tag == message.tag &&
             static_cast<uint32_t>(each.communicator) == static_cast<uint32_t>(message.communicator);
    });
    return found == rank.messages.end() ? nullptr : &*found;
  }

  bool has_no_peer_left(const LoggedRank& rank, const PendingMessage& message) const {
    const Awaited* origin = origin_of(rank, message);
    if (!origin) return false;
    if (const LoggedRank* peer = logs_.find(message.world_peer)) return peer->has_left;
    const LoggedRanks::Communicator& communicator = logs_.communicator(origin->communicator);
    return !message.peer && communicator.members.size() == communicator.size &&
           std::ranges::all_of(communicator.members, [&](const auto& member) {
             return member.second == rank.rank || logs_.ranks().at(member.second).has_left;
           });
  }

  void note_if_abandoned(const LoggedRank& rank, const Need& need) {
    const auto is_vain = [&](const PendingMessage& message) { return has_no_peer_left(rank, message); };
    const auto vain = std::ranges::find_if(need.messages, is_vain);
    if (vain != need.messages.end() && (need.is_certain || std::ranges::all_of(need.messages, is_vain)))
      result_.abandoned.push_back({rank.rank, *vain});
  }

  void explain(RankMessage& step) {
    if (step.message.tag != collective_tag) return look_for_near_miss(step);
    for (const AwaitedCollective& call : logs_.ranks().at(step.rank).collectives) {
      if (static_cast<uint32_t>(call.communicator) != static_cast<uint32_t>(step.message.communicator))
        continue;
      step.collective = mpi_name(call.site.function);
      return add_missing_call(call);
    }
  }

  void add_missing_call(const AwaitedCollective& call) {
    const LoggedRanks::Communicator& communicator = logs_.communicator(call.communicator);
    if (std::ranges::any_of(result_.missing_calls,
                            [&](const Mismatch& each) { return each.communicator.id == call.communicator; }))
      return;
    Mismatch mismatch{
        .communicator = communicator.name, .number = call.number, .differs_in = DiffersIn::missing};
    for (const auto& [member, number] : communicator.members) {
      const LoggedRank& rank = logs_.ranks().at(number);
      const Membership* own = rank.in(call.communicator);
      const auto made = std::ranges::find_if(rank.collectives, [&](const AwaitedCollective& each) {
        return each.communicator == call.communicator && each.number == call.number;
      });
      if (made != rank.collectives.end()) {
        mismatch.parties.push_back({{number}, {made->site.function, made->site.location}});
      } else if (rank.blocked_in && own && own->collective_count < call.number) {
        mismatch.parties.push_back({{number}, {rank.blocked_in->function, rank.blocked_in->location}, true});
      }
    }
    tidy_parties(mismatch);
    result_.missing_calls.push_back(std::move(mismatch));
  }

  /// For a rank that can never go on.
  void look_for_near_miss(const RankMessage& step) {
    const LoggedRank& rank = logs_.ranks().at(step.rank);
    const Awaited* awaited = origin_of(rank, step.message);
    if (!awaited || awaited->is_send || result_.near_misses.size() >= most_near_misses) return;
    const LoggedRank* sender = logs_.find(step.message.world_peer);
    if (!sender) return look_for_near_miss_from_any(rank, *awaited, step);
    std::optional<NearMiss> found;
    for (const Membership& own : rank.memberships) {
      for (const LoggedMessage& send :
           LoggedRanks::unmatched(*sender, rank, own.id).value_or(Unmatched()).sends) {
        const bool is_same_communicator = own.id == awaited->communicator;
        if (is_same_communicator != (send.tag == awaited->message.tag) && (!found || is_same_communicator))
          found = {{sender->rank, pending(own.id, true, own.rank, send)}, step};
      }
    }
    if (found) result_.near_misses.push_back(*found);
  }

  void look_for_near_miss_from_any(const LoggedRank& rank, const Awaited& awaited, const RankMessage& step) {
    const Membership& own = *rank.in(awaited.communicator);
    if (!awaited.message.tag || !own.counts_messages || own.lacks_peers) return;
    std::vector<const MessageFlow*> sends;
    std::vector<const MessageFlow*> receives;
    const std::map<uint32_t, uint32_t>& members = logs_.communicator(own.id).members;
    for (const auto& [member, number] : members) {
      sends.push_back(LoggedRanks::flow_of(logs_.ranks().at(number), own.id, true, own.rank));
      if (!sends.back()) return;
    }
    for (const MessageFlow& flow : own.flows) {
      if (!flow.is_send) receives.push_back(&flow);
    }
    const std::optional<uint32_t> tag = tag_in_place_of(*awaited.message.tag, sends, receives);
    auto member = members.begin();
    for (const MessageFlow* flow : sends) {
      const uint32_t sender = (member++)->second;
      if (!tag || flow->recent.empty() || flow->recent.back().tag != tag) continue;
      return result_.near_misses.push_back(
          {{sender, pending(own.id, true, own.rank, flow->recent.back())}, step});
    }
  }

  void list_messages(std::vector<RankQueue> needs) {
    std::map<uint32_t, std::vector<PendingMessage>> by_rank;
    for (RankQueue& queue : needs) {
      std::erase_if(queue.pending, [](const PendingMessage& each) { return each.tag == collective_tag; });
      if (!queue.pending.empty()) by_rank[queue.rank] = std::move(queue.pending);
    }
    for (const NearMiss& miss : result_.near_misses) {
      std::vector<PendingMessage>& pending = by_rank[miss.send.rank];
      const auto is_it = [&](const PendingMessage& each) {
        return each.is_send && each.tag == miss.send.message.tag && each.world_peer == miss.receive.rank;
      };
      if (std::ranges::none_of(pending, is_it)) pending.push_back(miss.send.message);
    }
    for (auto& [rank, pending] : by_rank) result_.queues.push_back({rank, std::move(pending)});
  }

  const LoggedRanks& logs_;
  const std::set<uint32_t>& waiting_;
  const Names& names_;
  std::map<uint64_t, std::string> words_;
  std::map<std::pair<uint64_t, uint64_t>, std::vector<uint32_t>> absent_;
  LoggedWaits result_;
};

}  // namespace

LoggedWaits find_logged_waits(const LoggedRanks& logs, const std::set<uint32_t>& waiting,
                              const Names& names) {
  return WaitFinder(logs, waiting, names).find();
}

}  // namespace jobwake
