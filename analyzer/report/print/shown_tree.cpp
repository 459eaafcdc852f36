#include "analyzer/report/print/shown_tree.hpp"

#include <algorithm>

#include "analyzer/account/own_code.hpp"

namespace jobwake {

ShownTree shown_tree(const Profile& profile, double min_share) {
  constexpr size_t most_nodes = 2500;
  const std::vector<CallNode>& nodes = profile.nodes;
  std::vector<bool> before_main(nodes.size());
  before_main[root_node] = true;
  std::vector<uint32_t> chosen;
  for (uint32_t id = root_node + 1; id < nodes.size(); ++id) {
    const CallNode& node = nodes[id];
    before_main[id] =
        before_main[node.parent] && is_startup(profile, node) && profile.share(node.self_cpu_us) < 0.01;
    if (!before_main[id] && node.total_us.total > 0 && !is_opaque(nodes[node.parent].activity))
      chosen.push_back(id);
  }
  const size_t all = chosen.size();
  std::erase_if(chosen, [&](uint32_t id) { return profile.share(nodes[id].total_us.total) < min_share; });
  // By the most on any rank, so that the path of one odd rank among thousands stays.
  std::ranges::stable_sort(
      chosen, [&](uint32_t a, uint32_t b) { return nodes[a].total_us.max > nodes[b].total_us.max; });
  chosen.resize(std::min(chosen.size(), most_nodes));
  std::ranges::sort(chosen);

  ShownTree tree{.nodes = {root_node}, .parents = {0}, .left_out = all - chosen.size()};
  std::vector<uint32_t>& bins = tree.bin_of_node;
  bins.resize(nodes.size());
  for (uint32_t id = root_node + 1; id < nodes.size(); ++id) {
    bins[id] = bins[nodes[id].parent];
    if (!std::ranges::binary_search(chosen, id)) continue;
    tree.parents.push_back(std::exchange(bins[id], tree.nodes.size()));
    tree.nodes.push_back(id);
  }
  tree.bin_of_spot.reserve(profile.spots.size());
  for (const Spot& spot : profile.spots) tree.bin_of_spot.push_back(bins[spot.node]);
  return tree;
}

uint32_t node_at(const Profile& profile, uint32_t location) {
  struct Match {
    bool is_of_the_line = false;
    uint64_t time_us = 0;
    uint32_t node = root_node;
    auto operator<=>(const Match&) const = default;
  };
  const auto function_of = [&](uint32_t place) { return profile.names.locations[place].function; };
  Match best;
  for (uint32_t id = root_node + 1; id < profile.nodes.size(); ++id) {
    const CallNode& node = profile.nodes[id];
    if (node.call_site == location || function_of(node.location) == function_of(location))
      best = std::max(best, Match{node.call_site == location, node.total_us.total, id});
  }
  for (const Spot& spot : profile.spots) {
    if (spot.location == location) best = std::max(best, Match{true, spot.cpu_us + spot.other_us, spot.node});
  }
  return best.node;
}

}  // namespace jobwake
