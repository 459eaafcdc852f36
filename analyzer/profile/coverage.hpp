// Keeps account of what a profile rests on, and of what it lacks.
#pragma once

#include <map>
#include <set>

#include "analyzer/profile/profile.hpp"
#include "lib/recording/reader.hpp"

namespace jobwake {

class CoverageLedger {
 public:
  void add_file(const NodeRecording& file, const ReadRecording& read, Coverage& coverage, Cost& cost);
  void add_gap(const std::string& text) { gaps_[text]; }

  /// Counts the ranks that these steps should have, names the nodes that gave none, and lists all gaps.
  void finish(const std::vector<StepOutline>& steps, Coverage& coverage);

 private:
  struct Where {
    std::vector<std::string> nodes;
    bool printed = false;
  };

  void add_node_gap(const Step& step, const std::string& text, bool printed = false);

  std::map<std::string, Where> gaps_;
  std::map<std::string, std::set<std::string>> nodes_with_file_;
  std::map<std::string, std::set<std::string>> nodes_with_ranks_;
};

}  // namespace jobwake
