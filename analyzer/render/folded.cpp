#include "analyzer/render/folded.hpp"

#include <algorithm>
#include <map>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Calls of one function from several lines of their caller are one path here, so nodes go in groups.
void add_paths(const Profile& profile, Metric metric, const std::vector<uint32_t>& callers, std::string& path,
               std::string& text) {
  std::map<std::string, std::vector<uint32_t>> callees_by_name;
  for (const uint32_t caller : callers) {
    for (const uint32_t callee : profile.nodes[caller].children) {
      std::string name = printable(profile.function_at(profile.nodes[callee].location).name);
      std::replace(name.begin(), name.end(), ';', ':');
      callees_by_name[name].push_back(callee);
    }
  }
  const size_t caller_bytes = path.size();
  for (const auto& [name, callees] : callees_by_name) {
    path.append(path.empty() ? "" : ";").append(name);
    uint64_t time_us = 0;
    for (const uint32_t callee : callees) {
      const CallNode& node = profile.nodes[callee];
      time_us += node.self_cpu_us + (metric == Metric::wall ? node.self_other_us + node.self_idle_us : 0);
    }
    if (time_us > 0) text.append(path).append(" ").append(std::to_string(time_us)).append("\n");
    add_paths(profile, metric, callees, path, text);
    path.resize(caller_bytes);
  }
}

}  // namespace

std::string folded_text(const Profile& profile, Metric metric) {
  std::string path;
  std::string text;
  add_paths(profile, metric, {root_node}, path, text);
  return text;
}

}  // namespace jobwake
