// Keeps account of what a profile rests on, and of what it lacks.
#pragma once

#include <map>
#include <set>

#include "analyzer/account/profile.hpp"
#include "lib/recording/reader.hpp"

namespace jobwake {

class CoverageLedger {
 public:
  void add_file(const NodeRecording& file, const ReadRecording& read, Coverage& coverage, Cost& cost);
  void add_gap(const std::string& text) { gaps_[text]; }
  void add_damage(const std::string& text) { gaps_[text].is_damage = true; }

  /// Counts the ranks that a job's steps have and should have, and notes the nodes that gave none.
  void end_run(const JobOutline& job, const std::map<std::string, uint64_t>& ranks_by_step,
               Coverage& coverage);
  /// Lists all gaps.
  void finish(Coverage& coverage);

 private:
  struct Where {
    std::vector<std::string> nodes;
    bool printed = false;
    bool is_damage = false;
  };

  void add_node_gap(const Step& step, const std::string& text, bool printed = false);

  std::map<std::string, Where> gaps_;
  std::vector<std::string> missing_nodes_;
  std::map<std::string, std::set<std::string>> nodes_with_file_;
  std::map<std::string, std::set<std::string>> nodes_with_ranks_;
};

}  // namespace jobwake
