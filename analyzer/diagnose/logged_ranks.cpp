#include "analyzer/diagnose/logged_ranks.hpp"

#include <algorithm>

namespace jobwake {
namespace {

void add_blocking_call(const MpiProcess& process, const BlockingCall& call, const PlaceOfPath& place_of,
                       LoggedRank& rank) {
  const auto site_at = [&](uint32_t index) {
    return CallSite{process.sites[index].function, place_of(process.sites[index].path)};
  };
  rank.blocked_in = site_at(call.site);
  rank.awaits_more = call.awaits_more;
  for (const Awaited& awaited : call.awaited) {
    const auto communicator =
        std::ranges::find(process.communicators, awaited.communicator, &MpiCommunicator::id);
    if (communicator == process.communicators.end()) {
      rank.awaits_more = true;
    } else if (awaited.number == 0) {
      rank.messages.push_back(awaited);
    } else {
      const std::vector<CollectiveCall>& recent = communicator->history.recent;
      const auto made = std::ranges::find(recent, awaited.number, &CollectiveCall::number);
      rank.awaits_more |= made == recent.end();
      if (made != recent.end())
        rank.collectives.push_back({awaited.communicator, awaited.number, site_at(made->site), made->root});
    }
  }
}

}  // namespace

const Membership* LoggedRank::in(uint64_t communicator) const {
  const auto found = std::ranges::find(memberships, communicator, &Membership::id);
  return found == memberships.end() ? nullptr : &*found;
}

void LoggedRanks::add(const MpiProcess& process, const PlaceOfPath& place_of) {
  const uint32_t number = process.communicators.front().rank;
  LoggedRank& rank = ranks_[number] = {
      .rank = number, .is_settled = process.is_still || process.stage == MpiStage::finalized};
  rank.has_left = rank.is_settled && process.stage != MpiStage::running && !process.blocked;
  if (process.is_still && process.blocked) add_blocking_call(process, *process.blocked, place_of, rank);
  for (const MpiCommunicator& each : process.communicators) {
    rank.memberships.push_back(
        {each.id, each.rank, each.history.count, each.counts_messages, each.lacks_peers, each.flows});
    const auto [known, is_new] = communicators_.try_emplace(each.id);
    if (is_new) known->second = {name_of(each, process, place_of), each.size};
    known->second.members[each.rank] = number;
  }
}

const LoggedRank* LoggedRanks::find(std::optional<uint32_t> rank) const {
  const auto found = rank ? ranks_.find(*rank) : ranks_.end();
  return found == ranks_.end() ? nullptr : &found->second;
}

const LoggedRank* LoggedRanks::member(uint64_t id, std::optional<uint32_t> rank) const {
  const std::map<uint32_t, uint32_t>& members = communicator(id).members;
  const auto found = rank ? members.find(*rank) : members.end();
  return found == members.end() ? nullptr : find(found->second);
}

const MessageFlow* LoggedRanks::flow_of(const LoggedRank& rank, uint64_t communicator, bool is_send,
                                        std::optional<uint32_t> peer) {
  static const MessageFlow empty;
  const Membership* own = rank.in(communicator);
  if (!own || !rank.is_settled || !own->counts_messages) return nullptr;
  const auto found = std::ranges::find_if(
      own->flows, [&](const MessageFlow& flow) { return flow.is_send == is_send && flow.peer == peer; });
  if (found != own->flows.end()) return &*found;
  return own->lacks_peers ? nullptr : &empty;
}

std::optional<Unmatched> LoggedRanks::unmatched(const LoggedRank& sender, const LoggedRank& receiver,
                                                uint64_t communicator) {
  const Membership* from = sender.in(communicator);
  const Membership* to = receiver.in(communicator);
  if (!from || !to) return std::nullopt;
  const MessageFlow* sends = flow_of(sender, communicator, true, to->rank);
  const MessageFlow* receives = flow_of(receiver, communicator, false, from->rank);
  const MessageFlow* from_any = flow_of(receiver, communicator, false, std::nullopt);
  // Nothing tells whose messages a wildcard has taken.
  if (!sends || !receives || !from_any || from_any->count > 0) return std::nullopt;
  return find_unmatched(*sends, *receives);
}

}  // namespace jobwake
