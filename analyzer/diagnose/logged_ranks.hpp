// What the logs of MPI calls say of the ranks of one MPI_COMM_WORLD at the diagnosed moment.
#pragma once

#include <map>

#include "analyzer/account/mpi/mismatches.hpp"
#include "analyzer/diagnose/unmatched.hpp"

namespace jobwake {

/// A rank in one communicator.
struct Membership {
  uint64_t id = 0;
  uint32_t rank = 0;
  uint64_t collective_count = 0;
  bool counts_messages = false;
  bool lacks_peers = false;
  std::vector<MessageFlow> flows;
};

/// A collective call that a rank waits for.
struct AwaitedCollective {
  uint64_t communicator = 0;
  uint64_t number = 0;
  CallSite site;
  uint32_t root = 0;
};

struct LoggedRank {
  uint32_t rank = 0;
  bool is_settled = false;  ///< It stands still or has finalized, so the rest is as it stays.
  bool has_left = false;    ///< It has called MPI_Finalize.
  std::optional<CallSite> blocked_in;
  std::vector<Awaited> messages;  ///< With the next, what that call waits for.
  std::vector<AwaitedCollective> collectives;
  bool awaits_more = false;
  std::vector<Membership> memberships;

  const Membership* in(uint64_t communicator) const;
};

class LoggedRanks {
 public:
  struct Communicator {
    CommunicatorName name;
    uint32_t size = 0;
    std::map<uint32_t, uint32_t> members;  ///< Their ranks in the world, by those in it.
  };

  void add(const MpiProcess& process, const PlaceOfPath& place_of);

  const std::map<uint32_t, LoggedRank>& ranks() const { return ranks_; }
  const LoggedRank* find(std::optional<uint32_t> rank) const;
  const Communicator& communicator(uint64_t id) const { return communicators_.at(id); }
  /// Null if it has no log.
  const LoggedRank* member(uint64_t communicator, std::optional<uint32_t> rank) const;

  /// Null unless it is known to have all that the rank has sent to that member, or received from it.
  static const MessageFlow* flow_of(const LoggedRank& rank, uint64_t communicator, bool is_send,
                                    std::optional<uint32_t> peer);
  static std::optional<Unmatched> unmatched(const LoggedRank& sender, const LoggedRank& receiver,
                                            uint64_t communicator);

 private:
  std::map<uint32_t, LoggedRank> ranks_;
  std::map<uint64_t, Communicator> communicators_;
};

}  // namespace jobwake
