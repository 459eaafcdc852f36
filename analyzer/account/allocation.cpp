#include "analyzer/account/allocation.hpp"

#include <algorithm>

#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// From Slurm's form, as in 4(x2),8.
std::vector<uint32_t> counts_by_node(std::string_view text, size_t node_count) {
  std::vector<uint32_t> counts;
  for (const std::string_view piece : split(text, ',')) {
    const size_t mark = piece.find("(x");
    const auto times =
        mark == std::string::npos ? 1 : parse_number<size_t>(piece.substr(mark + 2, piece.size() - mark - 3));
    const auto count = parse_number<uint32_t>(piece.substr(0, mark));
    if (!times || !count || *times > node_count - counts.size()) return {};
    counts.insert(counts.end(), *times, *count);
  }
  return counts.size() == node_count ? counts : std::vector<uint32_t>();
}

}  // namespace

void CoreUse::add_jobs_nodes(const Step& step) {
  const std::string list = variable_of(step, "SLURM_JOB_NODELIST");
  if (step.job_id == 0 || !seen_node_lists_.insert(list).second) return;
  try {
    // More than any job has had, and few enough that a false list costs milliseconds.
    constexpr size_t most_nodes = 16'384;
    const std::vector<std::string> names = expand_node_list(list, most_nodes);
    const std::vector<uint32_t> counts =
        counts_by_node(variable_of(step, "SLURM_JOB_CPUS_PER_NODE"), names.size());
    for (size_t i = 0; i < counts.size(); ++i)
      nodes_[names[i]].cpus = std::max<uint64_t>(nodes_[names[i]].cpus, counts[i]);
  } catch (const std::runtime_error&) {
    return;  // The steps' own nodes still count.
  }
}

void CoreUse::add_node(const Step& step) {
  if (whole_job_) add_jobs_nodes(step);
  Node& node = nodes_[step.node];
  node.cpus = std::max<uint64_t>(node.cpus, step.allocated_cpus);
  node.threads_per_core = std::max(step.threads_per_core, 1U);
}

void CoreUse::add_thread(const Step& step, const Thread& thread) {
  const uint64_t start_us = step.started_unix_us + thread.started_us;
  std::vector<std::pair<uint64_t, int>>& changes = nodes_[step.node].changes;
  changes.emplace_back(start_us, 1);
  changes.emplace_back(start_us + std::max<uint64_t>(1, thread.times.wall_us()), -1);
}

void CoreUse::finish(uint64_t elapsed_us, Allocation& total) {
  std::vector<std::string> unused_nodes;
  for (auto& [name, node] : nodes_) {
    std::ranges::sort(node.changes);
    int64_t at_work = 0;
    int64_t most = 0;
    for (const auto& [time_us, change] : node.changes) most = std::max(most, at_work += change);
    total.cpus += node.cpus;
    total.unused_cpus += node.cpus - std::min<uint64_t>(node.cpus, most * node.threads_per_core);
    total.core_us += node.cpus * elapsed_us;
    if (most == 0) unused_nodes.push_back(name);
  }
  if (total.unused_nodes.empty()) total.unused_nodes = format_node_list(unused_nodes);
}

}  // namespace jobwake
