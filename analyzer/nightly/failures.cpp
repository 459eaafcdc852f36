// Failures with the same signature, across jobs and users.

#include <algorithm>

#include "analyzer/nightly/analyses.hpp"
#include "lib/sys/ranges.hpp"

namespace jobwake {
namespace {

std::string culprits_nodes(const JobSet& failed) {
  constexpr size_t most_nodes = 100'000;
  std::vector<std::string> nodes;
  for (const JobSummary* job : failed.jobs) {
    if (nodes.size() > most_nodes) break;
    if (job->failure->nodes.empty()) continue;
    try {
      for (std::string& node : expand_node_list(job->failure->nodes)) nodes.push_back(std::move(node));
    } catch (const std::runtime_error&) {
      continue;  // It was cut to fit the summary.
    }
  }
  return format_node_list(nodes);
}

}  // namespace

void name_failures(std::vector<JobSummary>& jobs, std::vector<JobSummary>& earlier_jobs) {
  std::vector<FailureSummary*> failures;
  for (auto* list : {&jobs, &earlier_jobs}) {
    for (JobSummary& job : *list) {
      if (job.failure && !job.failure->wording.empty()) failures.push_back(&*job.failure);
    }
  }
  std::map<std::string, std::string> names;
  for (const FailureSummary* failure : failures) {
    std::string& name = names.try_emplace(failure->signature, failure->wording).first->second;
    if (name != failure->wording) name = failure->signature;
  }
  for (FailureSummary* failure : failures) failure->signature = names[failure->signature];
}

std::vector<FailureGroup> group_failures(const std::vector<JobSummary>& jobs) {
  std::map<std::string, FailureGroup> by_signature;
  for (const JobSummary& job : jobs) {
    if (!job.failure) continue;
    const FailureSummary& failure = *job.failure;
    FailureGroup& group =
        by_signature.try_emplace(failure.signature, FailureGroup{failure.signature, failure.verdict})
            .first->second;
    group.of.add(job);
    group.cause_kind = failure.cause_kind;
    if (!job.has_failed()) ++group.hidden;
    group.core_hours += to_hours(job.core_us);
  }
  std::vector<FailureGroup> groups;
  for (auto& [signature, group] : by_signature) {
    group.nodes = culprits_nodes(group.of);
    groups.push_back(std::move(group));
  }
  std::ranges::stable_sort(
      groups, [](const FailureGroup& a, const FailureGroup& b) { return a.core_hours > b.core_hours; });
  return groups;
}

}  // namespace jobwake
