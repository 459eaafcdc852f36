#include "analyzer/account/mpi/mismatches.hpp"

#include <algorithm>
#include <utility>

#include "analyzer/symbols/names.hpp"

namespace jobwake {
namespace {

/// Ranks that were read while they ran are all at different calls.
constexpr size_t most_groups = 64;
constexpr size_t most_mismatches = 100;

CallSite call_site_of(const MpiSite& site, const PlaceOfPath& place_of) {
  return {site.function, place_of(site.path)};
}

History history_of(const MpiCommunicator& communicator, const MpiProcess& process,
                   const PlaceOfPath& place_of) {
  History history{communicator.history};
  constexpr uint32_t unseen = UINT32_MAX;
  std::vector<uint32_t> indexes(process.sites.size(), unseen);
  const auto renumber = [&](CollectiveCall& call) {
    uint32_t& index = indexes[call.site];
    if (index == unseen) {
      index = static_cast<uint32_t>(history.sites.size());
      history.sites.push_back(call_site_of(process.sites[call.site], place_of));
    }
    call.site = index;
  };
  for (CollectiveVariant& variant : history.calls.variants) renumber(variant.first);
  for (CollectiveCall& call : history.calls.recent) renumber(call);
  return history;
}

/// MPI_Finalize may still run the program's callbacks, so a rank is taken at its word once it has stood
/// there.
std::optional<KnownCall> last_word_of(const MpiCommunicator& communicator, const MpiProcess& process,
                                      const PlaceOfPath& place_of) {
  if (communicator.is_freed) return KnownCall();
  if (process.stage == MpiStage::running || (process.stage == MpiStage::finalizing && !process.is_still))
    return std::nullopt;
  const CallSite site = call_site_of(process.sites[process.finalize_site], place_of);
  return KnownCall{site.function, site.location};
}

/// That of the latest call up to this one that has any.
uint64_t serial_at(const CollectiveHistory& calls, const std::vector<uint64_t>& serials, uint64_t number) {
  uint64_t serial = 0;
  for (size_t i = 0; i < serials.size(); ++i) {
    const size_t variants = calls.variants.size();
    if ((i < variants ? calls.variants[i].first : calls.recent[i - variants]).number <= number)
      serial = std::max(serial, serials[i]);
  }
  return serial;
}

/// Leaves only what the parties differ in, so that those who agree in it are one.
KnownCall reduced_to(DiffersIn in, const KnownCall& call) {
  return {call.function, call.location, in == DiffersIn::op ? call.operation : std::nullopt,
          in == DiffersIn::root ? call.root : std::nullopt,
          in == DiffersIn::size ? call.bytes : std::nullopt};
}

}  // namespace

World world_of(const MpiProcess& process, const std::string& step) {
  return {process.launch == 0 ? step : "", process.launch, process.launcher,
          process.communicators.front().size, process.turn};
}

CommunicatorName name_of(const MpiCommunicator& communicator, const MpiProcess& process,
                         const PlaceOfPath& place_of) {
  if (communicator.id == world_communicator) return {};
  return {communicator.id, communicator.name, call_site_of(process.sites[communicator.site], place_of)};
}

void tidy_parties(Mismatch& mismatch) {
  std::map<std::pair<bool, KnownCall>, std::vector<uint32_t>> joined;
  for (const Mismatch::Party& party : std::exchange(mismatch.parties, {})) {
    std::vector<uint32_t>& ranks = joined[{party.is_absent, reduced_to(mismatch.differs_in, party.call)}];
    ranks.insert(ranks.end(), party.ranks.begin(), party.ranks.end());
  }
  for (auto& [deed, ranks] : joined) {
    std::ranges::sort(ranks);
    mismatch.parties.push_back({std::move(ranks), deed.second, deed.first});
  }
  std::ranges::sort(mismatch.parties, {}, [](const Mismatch::Party& party) {
    return std::tuple(party.is_absent, -std::ssize(party.ranks), party.ranks.front());
  });
}

void MismatchFinder::add(const MpiProcess& process, const std::string& step, const PlaceOfPath& place_of) {
  const uint32_t rank = process.communicators.front().rank;
  for (const MpiCommunicator& communicator : process.communicators) {
    if (!process.is_comparable || communicator.size < 2) continue;
    const auto [entry, is_new] = open_.try_emplace({world_of(process, step), communicator.id});
    Members& members = entry->second;
    if (is_new) members.name = name_of(communicator, process, place_of);
    Alike own{history_of(communicator, process, place_of),
              last_word_of(communicator, process, place_of),
              communicator.serials,
              {rank}};
    const auto same = std::ranges::find_if(members.groups, [&](const Alike& group) {
      return group.last_word == own.last_word && group.history == own.history;
    });
    if (same != members.groups.end()) {
      same->ranks.push_back(rank);
    } else if (members.groups.size() < most_groups) {
      members.groups.push_back(std::move(own));
    }
    if (++members.count < communicator.size) continue;
    judge(entry->first, members);
    open_.erase(entry);
  }
}

std::optional<Mismatch> MismatchFinder::differing_call(const std::vector<Alike>& groups) {
  const Alike& largest =
      *std::ranges::max_element(groups, {}, [](const Alike& each) { return each.ranks.size(); });
  const Alike& longest =
      *std::ranges::max_element(groups, {}, [](const Alike& each) { return each.history.calls.count; });
  std::optional<Divergence> first;
  std::pair<const Alike*, const Alike*> rivals;
  for (const Alike* reference : {&largest, &longest}) {
    for (const Alike& other : groups) {
      const std::optional<Divergence> found =
          &other == reference ? std::nullopt : first_divergence(reference->history, other.history);
      const bool is_better =
          found && (!first || (found->number != 0 && (first->number == 0 || found->number < first->number)));
      if (!is_better) continue;
      first = found;
      rivals = {reference, &other};
    }
  }
  if (!first) return std::nullopt;
  Mismatch mismatch{.number = first->number,
                    .differs_in = first->in,
                    .serial = serial_at(rivals.second->history.calls, rivals.second->serials, first->number)};
  for (const Alike& group : groups) {
    const bool is_a_rival = &group == rivals.first || &group == rivals.second;
    if (first->number == 0 ? !is_a_rival : group.history.calls.count < first->number) continue;
    const History& rival =
        (first_divergence(group.history, rivals.first->history) ? rivals.first : rivals.second)->history;
    mismatch.parties.push_back(
        {group.ranks, first->number == 0 ? KnownCall() : call_at(group.history, first->number, rival)});
  }
  // Parties of which nothing is known must not be taken for one.
  const auto apart = mismatch.parties;
  tidy_parties(mismatch);
  if (mismatch.parties.size() < 2) mismatch.parties = apart;
  for (Mismatch::Party& party : mismatch.parties) std::ranges::sort(party.ranks);
  return mismatch;
}

std::optional<Mismatch> MismatchFinder::missing_call(const std::vector<Alike>& groups) {
  uint64_t fewest = UINT64_MAX;
  uint64_t most = 0;
  for (const Alike& group : groups) {
    if (group.last_word) fewest = std::min(fewest, group.history.calls.count);
    most = std::max(most, group.history.calls.count);
  }
  if (fewest >= most) return std::nullopt;
  Mismatch mismatch{.number = fewest + 1, .differs_in = DiffersIn::missing};
  for (const Alike& group : groups) {
    if (group.history.calls.count > fewest) {
      mismatch.parties.push_back({group.ranks, call_at(group.history, mismatch.number, group.history)});
      mismatch.serial = serial_at(group.history.calls, group.serials, mismatch.number);
    } else if (group.last_word) {
      mismatch.parties.push_back({group.ranks, *group.last_word, true});
    }
  }
  tidy_parties(mismatch);
  return mismatch;
}

void MismatchFinder::judge(const Key& key, const Members& members) {
  if (members.groups.size() < 2 || found_.size() >= most_mismatches) return;
  std::optional<Mismatch> mismatch = differing_call(members.groups);
  const std::optional<Mismatch> missing = missing_call(members.groups);
  if (!mismatch || (missing && missing->number < mismatch->number)) mismatch = missing;
  if (!mismatch) return;
  mismatch->world = key.first;
  mismatch->communicator = members.name;
  found_.push_back(std::move(*mismatch));
}

std::vector<Mismatch> MismatchFinder::take() {
  for (const auto& [key, members] : std::exchange(open_, {})) judge(key, members);
  std::ranges::stable_sort(found_, {}, [](const Mismatch& each) {
    return std::tuple(each.world.launcher, each.world.turn, each.serial);
  });
  return std::exchange(found_, {});
}

}  // namespace jobwake
