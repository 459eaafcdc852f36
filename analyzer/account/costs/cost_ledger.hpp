// Adds up, for each step, what its nodes have recorded of why it lost time.
#pragma once

#include "analyzer/account/call_tree.hpp"
#include "analyzer/account/costs/file_rows.hpp"
#include "analyzer/account/members.hpp"

namespace jobwake {

class CostLedger {
 public:
  explicit CostLedger(const CallTree& tree) : tree_(tree) {}

  /// Its ranks come next. `spots` are those of its paths. Both must last until `end_node`.
  void begin_node(const Step& step, const Recording& recording, std::span<const uint32_t> spots);
  StepCosts& step_costs() { return step_->costs; }
  /// For one that is wanted. What is no rank counts only for the job's files.
  void add_rank(const RankMembers& members, const RankProfile& rank, const Moved& moved);
  void end_node();
  void finish(Profile& profile);

 private:
  struct StepSums {
    StepCosts costs;
    FileRows files;
  };

  void add_files();
  void add_locks();
  void add_trend();
  void add_amounts(const PathAmounts& amounts, Times& times) const;

  const CallTree& tree_;
  std::map<std::string, StepSums> steps_;
  FileRows files_;

  // The node at hand.
  StepSums* step_ = nullptr;
  std::string node_;
  const Recording* recording_ = nullptr;
  std::span<const uint32_t> spots_;
  std::set<uint32_t> ranks_;
  bool has_script_ = false;
  Moved moved_;
};

}  // namespace jobwake
