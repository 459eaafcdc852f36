// Minimum, mean and maximum across ranks for many measures, fed one rank at a time so that memory does
// not grow with the ranks.
#pragma once

#include "analyzer/account/call_tree.hpp"

namespace jobwake {

class SpreadTable {
 public:
  /// At most once for each measure and rank. What a rank does not add counts as zero.
  void add(size_t measure, uint32_t rank, uint64_t amount);
  std::vector<Spread> finish(size_t measure_count, size_t rank_count) const;

 private:
  struct Sum {
    Spread spread;
    size_t ranks = 0;
    uint64_t of_ranks = 0;
    bool any = false;
  };
  std::vector<Sum> sums_;
};

/// The spreads of the tree's nodes and of its functions.
class TreeSums {
 public:
  TreeSums(const CallTree& tree, bool keep_spot_times) : tree_(tree), keep_spot_times_(keep_spot_times) {}

  void add(const SpotTime& time);
  void end_rank(RankProfile& rank);

  SpreadTable node_totals;
  SpreadTable function_selfs;
  SpreadTable function_totals;

 private:
  /// The current rank's amounts.
  class Amounts {
   public:
    void add(uint32_t id, uint64_t amount);
    /// Calls `take` with each id and its amount.
    void empty_into(const auto& take);

   private:
    std::vector<uint64_t> amounts_;
    std::vector<uint32_t> used_;
  };

  const CallTree& tree_;
  bool keep_spot_times_;
  Amounts selfs_;
  Amounts totals_;
  Amounts credited_;
  std::array<Amounts, 3> spots_;  ///< By `TimeKind`.
  std::vector<uint64_t> node_us_;
  std::vector<uint8_t> listed_;
  std::vector<uint32_t> listed_nodes_;  ///< Those with time and their callers, each after its caller.
};

}  // namespace jobwake
