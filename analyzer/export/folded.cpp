#include "analyzer/export/formats.hpp"

#include <algorithm>
#include <map>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Calls of one function from several lines of their caller are one path here, so nodes go in groups.
void add_paths(const Profile& profile, Metric metric, const std::vector<uint32_t>& callers, std::string& path,
               const TextSink& sink) {
  std::map<std::string, std::vector<uint32_t>> callees_by_name;
  for (const uint32_t caller : callers) {
    for (const uint32_t callee : profile.nodes[caller].children) {
      std::string name = printable(profile.function_at(profile.nodes[callee].location).name);
      std::ranges::replace(name, ';', ':');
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
    if (time_us > 0) {
      sink(path);
      sink(" " + std::to_string(time_us) + "\n");
    }
    add_paths(profile, metric, callees, path, sink);
    path.resize(caller_bytes);
  }
}

}  // namespace

void write_folded(const Profile& profile, Metric metric, const TextSink& sink) {
  std::string path;
  add_paths(profile, metric, {root_node}, path, sink);
}

}  // namespace jobwake
