#include "analyzer/account/rankings.hpp"

#include <algorithm>
#include <map>
#include "analyzer/account/own_code.hpp"

namespace jobwake {
namespace {

/// For each function, the line with the most CPU time; failing that, the line that it calls from the longest.
std::vector<uint32_t> hottest_lines(const Profile& profile, const CallTree& tree) {
  std::vector<std::pair<uint64_t, uint64_t>> line_us(profile.names.locations.size());
  for (const Spot& spot : tree.spots()) {
    if (spot.location != no_location) line_us[spot.location].first += spot.cpu_us;
  }
  for (const CallNode& node : profile.nodes) {
    if (node.call_site != no_location) line_us[node.call_site].second += node.total_us.total;
  }
  std::vector<uint32_t> hottest(profile.names.functions.size(), no_location);
  for (uint32_t location = 0; location < line_us.size(); ++location) {
    uint32_t& best = hottest[profile.names.locations[location].function];
    if (best == no_location || line_us[location] > line_us[best]) best = location;
  }
  return hottest;
}

}  // namespace

std::vector<HotFunction> rank_functions(const Profile& profile, const CallTree& tree, const TreeSums& sums) {
  const size_t count = profile.names.functions.size();
  const std::vector<Spread> selfs = sums.function_selfs.finish(count, profile.ranks.size());
  const std::vector<Spread> totals = sums.function_totals.finish(count, profile.ranks.size());
  const std::vector<uint32_t> lines = hottest_lines(profile, tree);
  std::vector<HotFunction> functions;
  for (size_t id = 0; id < count; ++id) {
    if (totals[id].total > 0 && !profile.names.functions[id].module.empty())
      functions.push_back({lines[id], selfs[id], totals[id]});
  }
  std::ranges::stable_sort(functions, [](const HotFunction& a, const HotFunction& b) {
    return std::pair(a.self_us.total, a.total_us.total) > std::pair(b.self_us.total, b.total_us.total);
  });
  return functions;
}

std::vector<BlockingPlace> rank_blocking_places(const Profile& profile, uint64_t CallNode::*time_us) {
  std::map<std::pair<uint32_t, std::string>, uint64_t> sums;
  for (const CallNode& node : profile.nodes) {
    if (node.*time_us == 0 || !profile.function_at(node.location).wait) continue;
    sums[{program_line_above(profile, node), profile.function_at(node.location).wait.name}] += node.*time_us;
  }
  std::vector<BlockingPlace> places;
  places.reserve(sums.size());
  for (const auto& [place, sum_us] : sums) places.push_back({place.first, place.second, sum_us});
  std::ranges::stable_sort(places, [](const auto& a, const auto& b) { return a.time_us > b.time_us; });
  return places;
}

}  // namespace jobwake
