#include "analyzer/profile/own_code.hpp"

namespace jobwake {
namespace {

bool is_of_the_program(const Profile& profile, const CallNode& node, uint32_t location) {
  const Function& function = profile.function_at(location);
  // The standard library's templates are compiled into the program.
  const std::string& file = profile.names.files[profile.names.locations[location].file];
  return function.role == FrameRole::program && !function.module.empty() &&
         node.activity == Activity::compute && file.find("/include/c++/") == std::string::npos &&
         function.module.find("/libjobwake_") == std::string::npos;
}

}  // namespace

uint32_t program_line_above(const Profile& profile, const CallNode& callee) {
  uint32_t without_line = no_location;
  uint32_t in_package = no_location;
  for (const CallNode* node = &callee; node->call_site != no_location; node = &profile.nodes[node->parent]) {
    if (!is_of_the_program(profile, profile.nodes[node->parent], node->call_site)) continue;
    if (profile.function_at(node->call_site).is_of_python_library()) {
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
  return location == no_location || is_of_the_program(profile, node, location)
             ? location
             : program_line_above(profile, node);
}

bool is_startup(const Profile& profile, const CallNode& node) {
  const Function& function = profile.function_at(node.location);
  const bool by_name = function.name == "_start" || function.name.starts_with("__libc_start") ||
                       function.name == "start_thread" || function.name == "clone3" ||
                       function.name == "clone";
  const bool unnamed = function.name.find("+0x") != std::string::npos;
  const bool calls_libc =
      !node.children.empty() &&
      profile.function_at(profile.nodes[node.children.front()].location).name.starts_with("__libc_start");
  return by_name || (unnamed && (function.role == FrameRole::system || calls_libc));
}

std::vector<uint32_t> call_sites_above(const Profile& profile, uint32_t node) {
  std::vector<uint32_t> sites;
  for (; profile.nodes[node].call_site != no_location; node = profile.nodes[node].parent)
    sites.push_back(profile.nodes[node].call_site);
  return sites;
}

std::vector<uint32_t> path_of(const Profile& profile, const Spot& spot) {
  std::vector<uint32_t> path = call_sites_above(profile, spot.node);
  path.insert(path.begin(), spot.location);
  return path;
}

}  // namespace jobwake
