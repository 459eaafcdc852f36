// Finds where two members' collective calls on a communicator differ.
//
// A history has no list of all calls. It has the first of each kind, the last few, and sums of their numbers.
// A call that only one member makes is mostly the first of its kind there, and otherwise the sums give it
// away.
#pragma once

#include <optional>
#include <vector>

#include "lib/recording/mpi_records.hpp"

namespace jobwake {

enum class DiffersIn : uint8_t { call, root, op, size, missing };

struct CallSite {
  uint32_t function = 0;
  uint32_t location = 0;

  auto operator<=>(const CallSite&) const = default;
};

/// The sites of its calls are indexes into `sites`, which has only those that it needs.
struct History {
  CollectiveHistory calls;
  std::vector<CallSite> sites;

  bool operator==(const History&) const = default;
};

/// What is known of one call.
struct KnownCall {
  std::optional<uint32_t> function;
  std::optional<uint32_t> location;
  std::optional<uint32_t> operation;
  std::optional<uint32_t> root;
  std::optional<uint64_t> bytes;

  auto operator<=>(const KnownCall&) const = default;
};

struct Divergence {
  uint64_t number = 0;  ///< 0 if they differ in calls that cannot be found.
  DiffersIn in = DiffersIn::call;
};

/// The earliest that can be proven, among the calls that both have made.
std::optional<Divergence> first_divergence(const History& a, const History& b);

/// `rival` differs from `history` in that call, which may help to tell it.
KnownCall call_at(const History& history, uint64_t number, const History& rival);

}  // namespace jobwake
