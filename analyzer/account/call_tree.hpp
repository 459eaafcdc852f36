// Merges the call paths of many recordings into one tree of functions, with inlined ones as nodes.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// What the sums need to know of a node, kept small because every rank visits it.
struct NodeTraits {
  uint32_t parent = root_node;
  uint32_t function = 0;
  uint32_t credited_node = root_node;  ///< Itself, or the MPI or CUDA call that it is inside.
  bool outermost = true;               ///< No caller is the same function, so its time is not counted twice.
  bool complete = true;
  Activity activity = Activity::compute;
  Holdup holdup = Holdup::none;
  Meanings meanings;
};

class CallTree {
 public:
  explicit CallTree(Symbolizer& symbolizer);

  /// For each path of the recording, its spot.
  std::vector<uint32_t> add_paths(const Recording& recording);
  /// The spot, under the root, for the time of an activity that has no call path.
  uint32_t pathless_spot(Activity activity);

  /// The program's own line in a spot's path, which may end in a function that is inlined from a system
  /// header; otherwise its innermost.
  uint32_t own_line_of(uint32_t spot) const;

  Spot& spot(uint32_t id) { return spots_[id]; }
  const std::vector<Spot>& spots() const { return spots_; }
  size_t node_count() const { return traits_.size(); }
  const NodeTraits& traits(uint32_t node) const { return traits_[node]; }
  const Function& function_of(uint32_t node) const {
    return symbolizer_.names().functions[traits_[node].function];
  }

  /// The nodes, given each one's total time. Leaves the tree without them.
  std::vector<CallNode> take_nodes(const std::vector<Spread>& totals_us);

 private:
  uint32_t enter(uint32_t caller_spot, uint32_t location);
  uint32_t add_node(const Spot& caller, uint32_t location);

  Symbolizer& symbolizer_;
  std::vector<CallNode> nodes_;
  std::vector<NodeTraits> traits_;
  std::vector<Spot> spots_;
  IdMap node_ids_;       ///< By the caller's spot and the function.
  IdMap spot_ids_;       ///< By node and location.
  IdMap spots_by_site_;  ///< By the caller's spot and the site: the other two, remembered.
  uint32_t incomplete_spot_;
  std::array<uint32_t, activity_count> pathless_spots_{};
};

}  // namespace jobwake
