#include "analyzer/account/own_code.hpp"

#include "lib/frames/users_code.hpp"

namespace jobwake {
namespace {

/// What MPI or an I/O library calls back counts as theirs.
bool is_of_the_program(const Profile& profile, const CallNode& node, uint32_t location) {
  return node.activity == Activity::compute && profile.names.is_of_program(location);
}

}  // namespace

uint32_t program_line_above(const Profile& profile, const CallNode& callee) {
  uint32_t without_line = no_location;
  uint32_t in_package = no_location;
  for (const CallNode* node = &callee; node->call_site != no_location; node = &profile.nodes[node->parent]) {
    if (!is_of_the_program(profile, profile.nodes[node->parent], node->call_site)) continue;
    if (profile.function_at(node->call_site).maker == Maker::python_library) {
      if (in_package == no_location) in_package = node->call_site;
      continue;
    }
    // A static program holds its own copy of libc, which is told from the program by having no lines.
    if (without_line != no_location &&
        profile.function_at(node->call_site).module != profile.function_at(without_line).module)
      break;
    if (profile.names.locations[node->call_site].line != 0) return node->call_site;
    if (without_line == no_location) without_line = node->call_site;
  }
  if (in_package != no_location) return in_package;
  if (without_line != no_location) return without_line;
  return callee.call_site == no_location ? callee.location : callee.call_site;
}

uint32_t program_line_at(const Profile& profile, const CallNode& node, uint32_t location) {
  if (location == no_location) return location;
  if (!is_of_the_program(profile, node, location)) return program_line_above(profile, node);
  if (profile.function_at(location).maker != Maker::python_library) return location;
  const uint32_t above = program_line_above(profile, node);
  return profile.function_at(above).maker == Maker::user && profile.names.is_of_program(above) ? above
                                                                                               : location;
}

uint32_t program_line_of(const Profile& profile, uint32_t spot) {
  return program_line_at(profile, profile.nodes[profile.spots[spot].node], profile.spots[spot].location);
}

Times by_program_line(const Profile& profile, const Times& spots_us) {
  Times lines_us;
  for (const auto& [spot, time_us] : spots_us) lines_us[program_line_of(profile, spot)] += time_us;
  lines_us.erase(no_location);
  return lines_us;
}

uint32_t calling_line_of(const Profile& profile, const FileRow& row) {
  return heaviest_of(by_program_line(profile, row[row.longest_operation()].callers_us));
}

bool is_startup(const Profile& profile, const CallNode& node) {
  const Function* callee =
      node.children.empty() ? nullptr : &profile.function_at(profile.nodes[node.children.front()].location);
  return is_startup(profile.function_at(node.location), callee);
}

std::vector<uint32_t> call_sites_above(const Profile& profile, uint32_t node) {
  std::vector<uint32_t> sites;
  for (; profile.nodes[node].call_site != no_location; node = profile.nodes[node].parent)
    sites.push_back(profile.nodes[node].call_site);
  return sites;
}

bool leads_through(const Profile& profile, uint32_t spot, bool (*is_wanted)(const Function&)) {
  for (uint32_t node = profile.spots[spot].node; node != root_node; node = profile.nodes[node].parent) {
    if (is_wanted(profile.function_at(profile.nodes[node].location))) return true;
  }
  return false;
}

std::vector<uint32_t> path_of(const Profile& profile, const Spot& spot) {
  std::vector<uint32_t> path = call_sites_above(profile, spot.node);
  path.insert(path.begin(), spot.location);
  return path;
}

}  // namespace jobwake
