// What one process has done in MPI. The rank library writes it into a segment of its own, which the collector
// attaches, so it outlives the process. Times are in the processor's ticks.
#pragma once

#include <atomic>
#include <cstdint>

#include "spank_plugin/board/table.hpp"

namespace jobwake::board {

constexpr uint32_t max_mpi_sites = 1024;
constexpr uint32_t max_python_places = 256;
constexpr uint32_t max_communicators = 64;
constexpr uint32_t max_variants = 256;
constexpr uint32_t max_peers = 64;
constexpr uint32_t recent_collectives = 32;
constexpr uint32_t recent_messages = 4;
constexpr uint32_t max_awaited = 64;
constexpr uint32_t recent_stretches = 1024;

/// For MPI_ANY_SOURCE and MPI_ANY_TAG.
constexpr int32_t wildcard = -1;

using Counter = std::atomic<uint64_t>;

/// The calls of one function from one place, with sizes of one class.
struct MpiSite {
  std::atomic<uint64_t> key;
  uint64_t caller;  ///< A return address, or 0.
  uint16_t function;
  uint16_t size_class;
  uint16_t python_place;  ///< Counts from 1.
  std::atomic<uint16_t> variant_count;
  Counter count;
  Counter bytes;
  Counter ticks;
  Counter least_ticks;
  /// The calls for which the process came last, so that it hardly waited.
  Counter late_count;
  Counter late_ticks;
  /// Outside of MPI, in the stretches that these calls ended.
  Counter work_ticks;
  Counter late_work_ticks;
};

struct PythonPlace {
  uint32_t line;
  char32_t function[95];
  char32_t file[256];
};

/// What the members of a communicator must agree in. The function is that of the site.
struct Collective {
  uint64_t number;  ///< In its communicator, from 1.
  uint64_t serial;  ///< Among all calls of its process.
  uint64_t bytes;
  uint32_t root;
  uint16_t site;
  uint16_t operation;
};

/// Of the numbers of some calls, each with a weight. The difference between two processes' sums gives away a
/// call in which they differ.
struct Moments {
  uint64_t weights;
  uint64_t numbers;
  uint64_t squares;

  void add(uint64_t weight, uint64_t number) {
    weights += weight;
    numbers += weight * number;
    squares += weight * number * number;
  }
};

/// Collective calls that are alike.
struct Variant {
  std::atomic<uint64_t> key;
  Collective first;
  uint64_t last_number;
  Moments calls;
  bool varies;  ///< In root or size.
};

struct Message {
  uint64_t serial;
  uint64_t request;
  uint64_t bytes;
  int32_t tag;
  int32_t peer;
};

/// The messages that a process has begun to send to one peer, or to receive from it.
struct Flow {
  uint64_t count;
  uint64_t tag_sum;  ///< Of `scramble`.
  bool has_any_tag;
  Message recent[recent_messages];
};

struct Peer {
  std::atomic<uint64_t> key;
  int32_t rank;
  Flow sends;
  Flow receives;
};

/// MPI lets only one thread at a time make a collective call on a communicator.
struct Communicator {
  /// Odd while the collective calls below are being changed.
  std::atomic<uint32_t> version;
  /// From here on it is cleared when its place is used again.
  uint64_t id;  ///< The same in all members.
  uint32_t rank;
  uint32_t size;
  uint16_t site;  ///< That made it.
  bool is_freed;
  bool is_uncounted;
  bool lacks_variants;
  char name[64];
  uint64_t calls;
  Moments roots;
  Moments sizes;
  Collective recent[recent_collectives];
  uint64_t recent_requests[recent_collectives];
  Table<Variant, max_variants> variants;
  Table<Peer, max_peers> peers;
};

/// The call that blocks now.
struct CurrentCall {
  std::atomic<uint64_t> serial;  ///< 0 outside of one.
  uint16_t site;
  uint16_t communicator;  ///< Its place; `max_communicators` for one that is not known.
  bool sends;
  bool receives;
  Message send;
  Message receive;
  uint32_t request_count;  ///< Without those that are null. It may be more than fit.
  uint64_t requests[max_awaited];
};

/// The time between two calls that can wait for other processes.
struct Stretch {
  uint64_t start;
  uint64_t end;
  uint16_t site;
  bool was_late;
};

struct MpiLog {
  enum class Stage : uint32_t { running, finalizing, finalized };

  std::atomic<bool> is_attached;  ///< By the collector, which writes nothing else.
  uint64_t launch;                ///< A hash of the launcher's name for MPI_COMM_WORLD; 0 if it has none.
  std::atomic<Stage> stage;
  uint16_t finalize_site;
  std::atomic<bool>
      is_concurrent;  ///< Several threads call MPI at once, so `current` and the flows mean nothing.
  std::atomic<bool> is_spoilt;  ///< Some calls have passed by.
  std::atomic<bool> has_cancelled;
  Counter serial;
  CurrentCall current;

  Counter stretch_start;
  Counter stretch_count;
  std::atomic<uint32_t> communicator_count;  ///< The first is MPI_COMM_WORLD.
  std::atomic<uint32_t> python_place_count;

  Table<MpiSite, max_mpi_sites> sites;
  Stretch stretches[recent_stretches];
  Communicator communicators[max_communicators];
  PythonPlace python_places[max_python_places];
};

}  // namespace jobwake::board
