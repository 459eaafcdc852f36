#include "analyzer/account/call_tree.hpp"

#include <algorithm>

namespace jobwake {
namespace {

const char* pathless_name(Activity activity) {
  switch (activity) {
    case Activity::cpu_wait: return "[waiting for a CPU]";
    case Activity::unsampled: return "[unsampled CPU time]";
    case Activity::unobserved: return "[not observed]";
    default: return "[blocked, path unknown]";
  }
}

}  // namespace

CallTree::CallTree(Symbolizer& symbolizer)
    : symbolizer_(symbolizer),
      nodes_(1),
      traits_(1),
      spots_(1),
      incomplete_spot_(enter(root_spot, symbolizer.marker("[incomplete]"))) {
  traits_[spots_[incomplete_spot_].node].complete = false;
}

uint32_t CallTree::add_node(const Spot& caller, uint32_t location) {
  const auto id = static_cast<uint32_t>(nodes_.size());
  const Location& place = symbolizer_.names().locations[location];
  const Function& function = symbolizer_.names().functions[place.function];
  nodes_.push_back({caller.node, caller.location, location});

  const NodeTraits& outer = traits_[caller.node];
  NodeTraits traits{
      .parent = caller.node,
      .function = place.function,
      .credited_node = is_opaque(outer.activity) ? outer.credited_node : id,
      .complete = outer.complete,
      .activity = place.inlined ? outer.activity : activity_within(outer.activity, function.role),
      .holdup = is_opaque(outer.activity) ? outer.holdup : holdup_within(outer.holdup, function.holdup),
      .meanings = outer.meanings.with_callee(function.meanings)};
  for (uint32_t above = caller.node; above != root_node && traits.outermost; above = traits_[above].parent) {
    traits.outermost = traits_[above].function != place.function;
  }
  traits_.push_back(traits);
  return id;
}

uint32_t CallTree::enter(uint32_t caller_spot, uint32_t location) {
  const uint32_t function = symbolizer_.names().locations[location].function;
  const uint32_t node = node_ids_.intern(pair_key(caller_spot, function),
                                         [&] { return add_node(spots_[caller_spot], location); });
  return spot_ids_.intern(pair_key(node, location), [&] {
    spots_.push_back({node, location});
    return spots_.size() - 1;
  });
}

std::vector<uint32_t> CallTree::add_paths(const Recording& recording) {
  const std::vector<uint32_t> sites = symbolizer_.add_sites(recording);
  const Paths& paths = recording.paths;
  std::vector<uint32_t> spots(paths.size(), incomplete_spot_);
  spots[complete_root] = root_spot;
  for (uint32_t path = first_path; path < paths.size(); ++path) {
    uint32_t spot = spots[paths.parent(path)];
    const uint32_t site = sites[paths.sites[path]];
    spots[path] = spots_by_site_.intern(pair_key(spot, site), [&] {
      for (const uint32_t location : symbolizer_.locations_of(site)) spot = enter(spot, location);
      return spot;
    });
  }
  // Only a forged recording gives time to a root.
  spots[complete_root] = incomplete_spot_;
  return spots;
}

uint32_t CallTree::pathless_spot(Activity activity) {
  uint32_t& spot = pathless_spots_[static_cast<size_t>(activity)];
  if (spot == root_spot) {
    spot = enter(root_spot, symbolizer_.marker(pathless_name(activity)));
    traits_[spots_[spot].node].activity = activity;
  }
  return spot;
}

std::vector<CallNode> CallTree::take_nodes(const std::vector<Spread>& totals_us) {
  std::vector<uint64_t> spot_us(spots_.size());
  for (uint32_t id = 0; id < nodes_.size(); ++id) {
    CallNode& node = nodes_[id];
    node.activity = traits_[id].activity;
    node.holdup = traits_[id].holdup;
    node.total_us = totals_us[id];
    if (id == root_node) continue;
    nodes_[node.parent].children.push_back(id);
    if (const auto call = spot_ids_.find(pair_key(node.parent, node.call_site)))
      spot_us[*call] += node.total_us.total;
  }

  std::vector<uint64_t> hottest_us(nodes_.size());
  for (size_t id = 0; id < spots_.size(); ++id) {
    const Spot& spot = spots_[id];
    CallNode& node = nodes_[spot.node];
    node.self_cpu_us += spot.cpu_us;
    node.self_other_us += spot.other_us;
    node.self_idle_us += spot.idle_us;
    if (const uint64_t time_us = spot_us[id] + spot.cpu_us + spot.other_us; time_us > hottest_us[spot.node]) {
      hottest_us[spot.node] = time_us;
      node.location = spot.location;
    }
  }
  for (CallNode& node : nodes_) {
    std::ranges::stable_sort(node.children, [&](uint32_t a, uint32_t b) {
      return nodes_[a].total_us.total > nodes_[b].total_us.total;
    });
  }
  return std::move(nodes_);
}

uint32_t CallTree::own_line_of(uint32_t spot) const {
  uint32_t location = spots_[spot].location;
  for (uint32_t node = spots_[spot].node; location != no_location; node = nodes_[node].parent) {
    if (symbolizer_.names().is_of_program(location)) return location;
    location = nodes_[node].call_site;
  }
  return spots_[spot].location;
}

}  // namespace jobwake
