#include "spank_plugin/collector/probes/mpi/log_reading.hpp"

#include <algorithm>
#include <span>

#include "lib/frames/mpi_table.hpp"
#include "spank_plugin/board/shared_board.hpp"

namespace jobwake {
namespace {

Moments moments_of(const board::Moments& shared) { return {shared.weights, shared.numbers, shared.squares}; }

CollectiveCall call_of(const board::Collective& shared) {
  return {shared.number, shared.site, shared.operation, shared.root, shared.bytes};
}

std::optional<uint32_t> unless_wildcard(int32_t value) {
  return value < 0 ? std::nullopt : std::optional<uint32_t>(value);
}

LoggedMessage message_of(const board::Message& shared) { return {unless_wildcard(shared.tag), shared.bytes}; }

Awaited awaited_message(uint64_t communicator, bool is_send, const board::Message& shared) {
  return {communicator, 0, is_send, unless_wildcard(shared.peer), message_of(shared)};
}

MpiCommunicator copy_of(const board::Communicator& shared) {
  MpiCommunicator record{shared.id,   shared.rank,          shared.size,
                         shared.site, text_of(shared.name), shared.is_freed};
  CollectiveHistory& history = record.history;
  history = {.count = shared.calls,
             .roots = moments_of(shared.roots),
             .sizes = moments_of(shared.sizes),
             .lacks_variants = shared.lacks_variants};
  for (uint32_t place = 0; place < shared.variants.size(); ++place) {
    const board::Variant& variant = shared.variants[place];
    history.variants.push_back(
        {call_of(variant.first), variant.last_number, moments_of(variant.calls), variant.varies});
    record.serials.push_back(variant.first.serial);
  }
  for (uint64_t back = std::min<uint64_t>(history.count, board::recent_collectives); back-- > 0;) {
    const board::Collective& call = shared.recent[(history.count - back) % board::recent_collectives];
    history.recent.push_back(call_of(call));
    record.serials.push_back(call.serial);
  }
  return record;
}

std::span<const board::Communicator> communicators_in(const board::MpiLog& log) {
  return std::span(log.communicators)
      .first(std::min(log.communicator_count.load(), board::max_communicators));
}

/// MPI uses a request's handle again, so it is the latest call that had it.
std::optional<Awaited> call_with_request(const board::MpiLog& log, uint64_t request) {
  std::optional<Awaited> found;
  uint64_t latest = 0;
  const auto consider = [&](uint64_t its_request, uint64_t serial, const Awaited& call) {
    if (its_request != request || serial <= latest) return;
    latest = serial;
    found = call;
  };
  for (const board::Communicator& communicator : communicators_in(log)) {
    for (uint32_t i = 0; i < board::recent_collectives; ++i)
      consider(communicator.recent_requests[i], communicator.recent[i].serial,
               {communicator.id, communicator.recent[i].number});
    for (uint32_t place = 0; place < communicator.peers.size(); ++place) {
      const board::Peer& peer = communicator.peers[place];
      for (const board::Message& each : peer.sends.recent)
        consider(each.request, each.serial, awaited_message(communicator.id, true, each));
      for (const board::Message& each : peer.receives.recent)
        consider(each.request, each.serial, awaited_message(communicator.id, false, each));
    }
  }
  return found;
}

void add_requests(const board::MpiLog& log, BlockingCall& call) {
  const uint32_t count = log.current.request_count;
  call.awaits_more = count > board::max_awaited;
  for (const uint64_t request : std::span(log.current.requests).first(std::min(count, board::max_awaited))) {
    const std::optional<Awaited> awaited = call_with_request(log, request);
    call.awaits_more |= !awaited;
    if (awaited) call.awaited.push_back(*awaited);
  }
}

}  // namespace

std::optional<MpiCommunicator> read_communicator(const board::Communicator& shared) {
  constexpr int attempts = 3;
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const uint32_t version = shared.version;
    if (version % 2 != 0) continue;
    MpiCommunicator record = copy_of(shared);
    std::atomic_thread_fence(std::memory_order_acquire);
    if (shared.version == version) return record;
  }
  return std::nullopt;
}

void read_flows(const board::MpiLog& log, const board::Communicator& shared, MpiCommunicator& record) {
  record.counts_messages = !shared.is_uncounted && !log.has_cancelled && !log.is_concurrent;
  record.lacks_peers = shared.peers.is_full();
  for (uint32_t place = 0; record.counts_messages && place < shared.peers.size(); ++place) {
    const board::Peer& peer = shared.peers[place];
    for (const bool is_send : {true, false}) {
      const board::Flow& flow = is_send ? peer.sends : peer.receives;
      MessageFlow copy{is_send, unless_wildcard(peer.rank), flow.count, flow.tag_sum, flow.has_any_tag};
      for (uint64_t back = std::min<uint64_t>(copy.count, board::recent_messages); back > 0; --back)
        copy.recent.push_back(message_of(flow.recent[(copy.count - back) % board::recent_messages]));
      if (copy.count > 0) record.flows.push_back(std::move(copy));
    }
  }
}

std::optional<BlockingCall> read_blocking_call(const board::MpiLog& log) {
  const board::CurrentCall& current = log.current;
  BlockingCall call{current.site};
  if (current.serial == 0 || log.is_concurrent || call.site >= log.sites.size()) return std::nullopt;
  const MpiFunction& function = mpi_functions[log.sites[call.site].function % mpi_function_count];
  const uint32_t place = current.communicator;
  if (function.has('Q')) {
    add_requests(log, call);
  } else if (place >= communicators_in(log).size()) {
    call.awaits_more = true;
  } else if (const board::Communicator& communicator = log.communicators[place]; function.is_collective()) {
    call.awaited.push_back({communicator.id, communicator.calls});
  } else {
    if (current.receives) call.awaited.push_back(awaited_message(communicator.id, false, current.receive));
    if (current.sends) call.awaited.push_back(awaited_message(communicator.id, true, current.send));
  }
  return call;
}

}  // namespace jobwake
