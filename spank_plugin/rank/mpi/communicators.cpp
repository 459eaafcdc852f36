#include "spank_plugin/rank/mpi/communicators.hpp"

#include "lib/arch/freestanding.hpp"

namespace jobwake::rank {
namespace {

constexpr Handle unused = 0;
constexpr Handle being_filled = 1;
/// By place in the log.
JOBWAKE_LARGE std::atomic<Handle> handles[board::max_communicators];

/// Tells the collector that what it reads meanwhile is torn.
class Changing {
 public:
  explicit Changing(board::Communicator& communicator) : version_(communicator.version) {
    version_.store(version_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
    std::atomic_thread_fence(std::memory_order_release);
  }
  Changing(const Changing&) = delete;
  ~Changing() { version_.store(version_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

 private:
  std::atomic<uint32_t>& version_;
};

bool take_place(uint32_t place) {
  Handle expected = unused;
  return handles[place].compare_exchange_strong(expected, being_filled);
}

/// A freed communicator keeps its place while there are others. Then the latest places are used again, so
/// that the first communicators of a run stay.
uint32_t free_place(board::MpiLog& log) {
  for (uint32_t count = log.communicator_count; count < board::max_communicators;) {
    if (log.communicator_count.compare_exchange_weak(count, count + 1) && take_place(count)) return count;
  }
  for (uint32_t place = board::max_communicators; place-- > 0;) {
    if (take_place(place)) return place;
  }
  return board::max_communicators;
}

void fill_place(board::MpiLog& log, Handle handle, uint64_t id, uint32_t rank, uint32_t size, uint16_t site) {
  const uint32_t place = free_place(log);
  if (place == board::max_communicators) return;
  board::Communicator& communicator = log.communicators[place];
  const Changing changing(communicator);
  if (communicator.id != 0) {
    arch::clear_bytes(&communicator.id,
                      offsetof(board::Communicator, variants) - offsetof(board::Communicator, id));
    arch::clear_bytes(&communicator.variants, communicator.variants.used_bytes());
    arch::clear_bytes(&communicator.peers, communicator.peers.used_bytes());
  }
  communicator.id = id;
  communicator.rank = rank;
  communicator.size = size;
  communicator.site = site;
  handles[place] = handle;
}

/// Null if there is no room for another.
board::Variant* variant_of(board::Communicator& communicator, const board::Collective& call,
                           board::MpiSite& site) {
  constexpr uint16_t most_exact_of_a_site = 8;
  const uint64_t rough_key = board::table_key(uint64_t{call.site} << 8 | call.operation);
  const uint64_t exact_key = board::table_key((call.bytes << 24 ^ call.root) + rough_key);
  if (board::Variant* known = communicator.variants.find(exact_key)) return known;
  const auto fill = [&](board::Variant& variant) { variant.first = call; };
  if (site.variant_count < most_exact_of_a_site && communicator.variants.size() < board::max_variants / 2) {
    ++site.variant_count;
    return communicator.variants.add(exact_key, fill);
  }
  board::Variant* known = communicator.variants.find(rough_key);
  return known ? known : communicator.variants.add(rough_key, fill);
}

}  // namespace

void add_world(board::MpiLog& log) {
  const Handle world = mpi_library.world();
  fill_place(log, world, 1, mpi_library.rank_in(world), mpi_library.size_of(world), 0);
}

[[gnu::noinline]] void add_communicator(board::MpiLog& log, Handle handle, const board::Communicator& parent,
                                        uint64_t number, uint64_t colour, uint16_t site, bool is_copy) {
  // A copy that does not block may not be asked anything yet.
  const uint32_t size = is_copy ? parent.size : mpi_library.size_of(handle);
  if (size < 2) return;
  const uint64_t id = scramble(scramble(parent.id + number) + colour) | 2;
  fill_place(log, handle, id, is_copy ? parent.rank : mpi_library.rank_in(handle), size, site);
}

void free_communicator(board::MpiLog& log, Handle handle) {
  board::Communicator* communicator = communicator_of(log, handle);
  if (!communicator || communicator == log.communicators) return;
  {
    const Changing changing(*communicator);
    communicator->is_freed = true;
  }
  handles[communicator - log.communicators] = unused;
}

board::Communicator* communicator_of(board::MpiLog& log, Handle handle) {
  const uint32_t count = handle > being_filled ? log.communicator_count.load(std::memory_order_relaxed) : 0;
  for (uint32_t place = 0; place < count; ++place) {
    if (handles[place].load(std::memory_order_relaxed) == handle) return &log.communicators[place];
  }
  return nullptr;
}

void note_collective(board::Communicator& communicator, board::Collective& call, board::MpiSite& site) {
  const Changing changing(communicator);
  call.number = ++communicator.calls;
  if (call.root != 0) communicator.roots.add(call.root, call.number);
  communicator.sizes.add(call.bytes, call.number);
  // One copy of the whole would have to wait for the stores that have just made it.
  communicator.recent[call.number % board::recent_collectives] = {call.number, call.serial, call.bytes,
                                                                  call.root,   call.site,   call.operation};
  communicator.recent_requests[call.number % board::recent_collectives] = 0;
  board::Variant* variant = variant_of(communicator, call, site);
  if (!variant) {
    communicator.lacks_variants = true;
    return;
  }
  variant->last_number = call.number;
  variant->calls.add(1, call.number);
  if (call.root != variant->first.root || call.bytes != variant->first.bytes) variant->varies = true;
}

board::Message* note_message(board::Communicator& communicator, bool is_send, const board::Message& message) {
  const uint64_t key = board::table_key(static_cast<uint32_t>(message.peer));
  board::Peer* peer = communicator.peers.find(key);
  if (!peer) peer = communicator.peers.add(key, [&](board::Peer& added) { added.rank = message.peer; });
  if (!peer) return nullptr;
  board::Flow& flow = is_send ? peer->sends : peer->receives;
  flow.tag_sum += scramble(static_cast<uint32_t>(message.tag));
  flow.has_any_tag |= message.tag == board::wildcard;
  return &(flow.recent[flow.count++ % board::recent_messages] = {message.serial, 0, message.bytes,
                                                                 message.tag, message.peer});
}

}  // namespace jobwake::rank
