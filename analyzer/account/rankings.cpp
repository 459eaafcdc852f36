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

/// The line that a spot's CPU time counts for; see `Hottest`.
uint32_t credited_line(const Profile& profile, const Spot& spot) {
  uint32_t in_package = no_location;
  uint32_t in_library = no_location;
  uint32_t location = spot.location;
  for (uint32_t id = spot.node; id != root_node; id = profile.nodes[id].parent) {
    const CallNode& node = profile.nodes[id];
    const uint32_t line = std::exchange(location, node.call_site);
    if (is_opaque(node.activity)) {
      if (!is_opaque(profile.nodes[node.parent].activity)) return line;
      continue;
    }
    const Function& function = profile.function_at(line);
    if (profile.names.locations[line].inlined || function.maker == Maker::none || is_startup(profile, node))
      continue;
    const bool is_of_program = profile.names.is_of_program(line);
    if (is_of_program && function.maker == Maker::user) return line;
    uint32_t& innermost = is_of_program ? in_package : in_library;
    if (innermost == no_location) innermost = line;
  }
  return in_package != no_location ? in_package : in_library;
}

}  // namespace

Hottest find_hottest(const Profile& profile) {
  std::map<uint32_t, std::map<uint32_t, uint64_t>> lines_by_function;
  for (const Spot& spot : profile.spots) {
    const uint32_t line = spot.cpu_us == 0 ? no_location : credited_line(profile, spot);
    if (line != no_location) lines_by_function[profile.names.locations[line].function][line] += spot.cpu_us;
  }
  Hottest hottest;
  for (const auto& [function, lines] : lines_by_function) {
    uint64_t sum_us = 0;
    for (const auto& [line, time_us] : lines) sum_us += time_us;
    if (sum_us > hottest.cpu_us)
      hottest = {std::ranges::max_element(lines, {}, [](const auto& each) { return each.second; })->first,
                 sum_us};
  }
  return hottest;
}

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
  std::map<std::pair<uint32_t, std::string>, BlockingPlace> sums;
  for (const CallNode& node : profile.nodes) {
    if (node.*time_us == 0 || !profile.function_at(node.location).wait) continue;
    const BlockingPlace place{program_line_above(profile, node), profile.function_at(node.location).wait};
    sums.try_emplace({place.location, place.wait.words()}, place).first->second.time_us += node.*time_us;
  }
  std::vector<BlockingPlace> places;
  places.reserve(sums.size());
  for (const auto& [key, place] : sums) places.push_back(place);
  std::ranges::stable_sort(places, [](const auto& a, const auto& b) { return a.time_us > b.time_us; });
  return places;
}

}  // namespace jobwake
