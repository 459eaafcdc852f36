// Deals one thread's wall time out to the call tree, so that all of it is somewhere.
#pragma once

#include "analyzer/account/members.hpp"
#include "analyzer/account/rank_sums.hpp"

namespace jobwake {

class ThreadTimeDealer {
 public:
  /// For the threads of one recording.
  ThreadTimeDealer(const Recording& recording, CallTree& tree, TreeSums& sums, Coverage& coverage);

  /// `launching` has the processes that only start others and wait for them. Gives each process's wait on
  /// pipes for others of the rank.
  std::map<uint32_t, uint64_t> deal_rank(const RankMembers& members, const std::set<uint32_t>& launching,
                                         RankProfile& rank, StepCosts& costs);

  const std::vector<uint32_t>& spots() const { return spots_; }
  uint32_t node_of(uint32_t path) const { return tree_.spot(spots_[path]).node; }

 private:
  /// What a thread's process is to the rest of its rank.
  struct Part {
    bool launches = false;
    bool has_company = false;
    bool supervises = false;  ///< Its children do nearly all the work.
  };

  /// Gives its wait on pipes for others of the rank.
  uint64_t deal(const Thread& thread, Part part, RankProfile& rank);
  /// Adds the CPU time that the processes' clocks have, and their threads lack.
  void deal_rest(const RankMembers& members, RankProfile& rank);
  uint64_t deal_samples(const PathAmounts& samples, uint64_t running_us, RankProfile& rank);
  uint64_t deal_blocked(const PathAmounts& blocked_us, const Thread& thread, Part part, RankProfile& rank,
                        uint64_t& pipe_wait_us);
  void add(uint32_t spot_id, uint64_t time_us, TimeKind kind, RankProfile& rank);
  /// Whether the thread at hand only serves the program's, when it is at this node.
  bool serves(uint32_t node) const {
    return !is_main_thread_ && tree_.traits(node).meanings.is_of_a_service();
  }
  void add_holdup(uint32_t spot, uint64_t time_us, TimeKind kind);

  const Recording& recording_;
  CallTree& tree_;
  TreeSums& sums_;
  Coverage& coverage_;
  std::vector<uint32_t> spots_;
  std::set<uint32_t> parents_;

  // The thread at hand.
  StepCosts* costs_ = nullptr;  ///< Null if its holdups do not count.
  bool is_main_thread_ = false;
  bool is_loader_worker_ = false;
};

}  // namespace jobwake
