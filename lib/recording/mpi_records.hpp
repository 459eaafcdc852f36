// What a process has done in MPI. It grows with call sites, communicators and peers, and not with calls.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/recording/path_records.hpp"

namespace jobwake {

/// The calls of one function from one place, with sizes of one class.
struct MpiSite {
  uint32_t function = 0;    ///< Its place in `mpi_functions`.
  uint32_t path = 0;        ///< Of its caller alone; a root if that is unknown.
  uint32_t size_class = 0;  ///< Up to 1 KiB, 32 KiB, 1 MiB, and more.
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t time_ns = 0;     ///< Of calls that block.
  uint64_t late_count = 0;  ///< The calls for which the process came last, so that it hardly waited.
  uint64_t late_ns = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.function);
    field(2, self.path);
    field(3, self.size_class);
    field(4, self.count);
    field(5, self.bytes);
    field(6, self.time_ns);
    field(7, self.late_count);
    field(8, self.late_ns);
  }
};

struct CollectiveCall {
  uint64_t number = 0;     ///< In its communicator, from 1.
  uint32_t site = 0;       ///< An index into the sites of its process.
  uint32_t operation = 0;  ///< Its place in `mpi_operations`.
  uint32_t root = 0;
  uint64_t bytes = 0;  ///< 0 unless all members must agree in them.

  bool operator==(const CollectiveCall&) const = default;

  static void fields(auto& self, auto&& field) {
    field(1, self.number);
    field(2, self.site);
    field(3, self.operation);
    field(4, self.root);
    field(5, self.bytes);
  }
};

/// Of the numbers of some calls, each with a weight: the sums of w, of w * n and of w * n * n, modulo 2^64.
struct Moments {
  uint64_t weights = 0;
  uint64_t numbers = 0;
  uint64_t squares = 0;

  void add(const Moments& more, int64_t factor = 1) {
    weights += factor * more.weights;
    numbers += factor * more.numbers;
    squares += factor * more.squares;
  }
  static Moments of(uint64_t number) { return {1, number, number * number}; }
  bool operator==(const Moments&) const = default;

  static void fields(auto& self, auto&& field) {
    field(1, self.weights);
    field(2, self.numbers);
    field(3, self.squares);
  }
};

/// The collective calls from one site with one operation, and mostly with one root and size.
struct CollectiveVariant {
  CollectiveCall first;
  uint64_t last_number = 0;
  Moments calls;        ///< Each has the weight 1.
  bool varies = false;  ///< In root or size.

  bool operator==(const CollectiveVariant&) const = default;

  static void fields(auto& self, auto&& field) {
    field(1, self.first);
    field(2, self.last_number);
    field(3, self.calls);
    field(4, self.varies);
  }
};

/// One member's collective calls on a communicator.
struct CollectiveHistory {
  uint64_t count = 0;
  Moments roots;  ///< With the roots as weights, as the next has the sizes.
  Moments sizes;
  std::vector<CollectiveVariant> variants;
  bool lacks_variants = false;
  std::vector<CollectiveCall> recent;  ///< The last few, in order.

  bool operator==(const CollectiveHistory&) const = default;

  static void fields(auto& self, auto&& field) {
    field(1, self.count);
    field(2, self.roots);
    field(3, self.sizes);
    field(4, self.variants);
    field(5, self.lacks_variants);
    field(6, self.recent);
  }
};

struct LoggedMessage {
  std::optional<uint32_t> tag;  ///< None for MPI_ANY_TAG.
  uint64_t bytes = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.tag);
    field(2, self.bytes);
  }
};

/// The messages that a process has begun to send to one peer, or to receive from it.
struct MessageFlow {
  bool is_send = false;
  std::optional<uint32_t> peer;  ///< In the communicator. None for MPI_ANY_SOURCE.
  uint64_t count = 0;
  uint64_t tag_sum = 0;  ///< Of `scramble`.
  bool has_any_tag = false;
  std::vector<LoggedMessage> recent;  ///< The last few, in order.

  static void fields(auto& self, auto&& field) {
    field(1, self.is_send);
    field(2, self.peer);
    field(3, self.count);
    field(4, self.tag_sum);
    field(5, self.has_any_tag);
    field(6, self.recent);
  }
};

struct MpiCommunicator {
  uint64_t id = 0;  ///< The same in all members; 1 for MPI_COMM_WORLD.
  uint32_t rank = 0;
  uint32_t size = 0;
  uint32_t site = 0;  ///< That made it.
  std::string name;
  bool is_freed = false;
  CollectiveHistory history;
  std::vector<uint64_t>
      serials;  ///< For each variant and then each recent call, its number among all calls of the process.
  bool counts_messages = false;  ///< Then each flow has all of its messages.
  bool lacks_peers = false;
  std::vector<MessageFlow> flows;  ///< Only of a process that stands still or has finalized.

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.rank);
    field(3, self.size);
    field(4, self.site);
    field(5, self.name);
    field(6, self.is_freed);
    field(7, self.history);
    field(8, self.serials);
    field(9, self.counts_messages);
    field(10, self.lacks_peers);
    field(11, self.flows);
  }
};

constexpr uint64_t world_communicator = 1;

/// A collective call or a message.
struct Awaited {
  uint64_t communicator = 0;
  uint64_t number = 0;  ///< Of the collective call; 0 for a message, which has the rest.
  bool is_send = false;
  std::optional<uint32_t> peer;
  LoggedMessage message;

  static void fields(auto& self, auto&& field) {
    field(1, self.communicator);
    field(2, self.number);
    field(3, self.is_send);
    field(4, self.peer);
    field(5, self.message);
  }
};

struct BlockingCall {
  uint32_t site = 0;
  std::vector<Awaited> awaited;
  bool awaits_more = false;  ///< What is not known.

  static void fields(auto& self, auto&& field) {
    field(1, self.site);
    field(2, self.awaited);
    field(3, self.awaits_more);
  }
};

enum class MpiStage : uint8_t { running, finalizing, finalized };

struct MpiProcess {
  uint32_t process = 0;
  uint64_t launch = 0;  ///< A hash of the launcher's name for its MPI_COMM_WORLD; 0 if it has none.
  uint32_t turn = 0;    ///< How many before it on its node had the same launch, launcher, rank and size.
  bool is_comparable = false;  ///< No call has passed by, and none of those others still lived.
  MpiStage stage = MpiStage::running;
  uint32_t finalize_site = 0;
  bool is_still = false;  ///< It has long neither begun nor ended a call, up to the end of the recording.
  std::optional<BlockingCall> blocked;  ///< Only if it is still, and one thread at a time calls MPI.
  std::vector<MpiSite> sites;
  std::vector<MpiCommunicator> communicators;  ///< The first is MPI_COMM_WORLD.
  uint64_t extra_work_us =
      0;  ///< By so much its work before the calls that it came last for was longer than usual.
  PathAmounts more_when_late_us;  ///< With the next, the same by call path.
  PathAmounts less_when_late_us;
  uint32_t launcher = 0;  ///< Without a `launch`: which of the launchers on its node started it, from 1.

  static void fields(auto& self, auto&& field) {
    field(1, self.process);
    field(2, self.launch);
    field(3, self.turn);
    field(4, self.is_comparable);
    field(5, self.stage);
    field(6, self.finalize_site);
    field(7, self.is_still);
    field(8, self.blocked);
    field(9, self.sites);
    field(10, self.communicators);
    field(11, self.extra_work_us);
    field(12, self.more_when_late_us);
    field(13, self.less_when_late_us);
    field(14, self.launcher);
  }
};

}  // namespace jobwake
