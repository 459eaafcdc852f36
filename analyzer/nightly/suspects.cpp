// Node or code: which nodes are the odd one out too often, and for too many users, to be so by chance.

#include <algorithm>
#include <cmath>

#include "analyzer/nightly/analyses.hpp"

namespace jobwake {
namespace {

using UsersProgram = std::pair<uid_t, std::string>;

/// Any other cause is the program's own word on what is wrong with it or with its input.
bool may_be_a_nodes_fault(std::string_view cause_kind) {
  constexpr std::string_view kinds[] = {"",
                                        "segmentation_fault",
                                        "bus_error",
                                        "illegal_instruction",
                                        "arithmetic_error",
                                        "heap_corruption",
                                        "jvm_crash",
                                        "disk_full",
                                        "no_gpu",
                                        "gpu_driver",
                                        "gpu_fault"};
  return std::ranges::find(kinds, cause_kind) != std::end(kinds);
}

/// What all jobs say about whether a failure goes with its code or with its node.
class Controls {
 public:
  void add(const JobSummary& job) {
    if (job.failure) {
      ++failures_[{job.run.owner, job.failure->signature}][job.failure->nodes];
      users_by_signature_[job.failure->signature].insert(job.run.owner);
    }
    if (job.verdict == Verdict::completed && !job.failure)
      sound_nodes_[{job.run.owner, job.application}].insert(job.nodes.begin(), job.nodes.end());
  }

  bool points_at_its_node(const JobSummary& job) {
    const FailureSummary& failure = *job.failure;
    if (failure.nodes.empty() || failure.nodes.find_first_of("[,") != std::string::npos) return false;
    if (failure.verdict == Verdict::node_failure) return true;
    if (failure.verdict == Verdict::out_of_memory || !may_be_a_nodes_fault(failure.cause_kind)) return false;
    // A node's fault strikes anywhere in a program. One that fails in one place for several users has a bug
    // there.
    if (failure.has_place && users_by_signature_[failure.signature].size() > 1) return false;
    // A bug follows its user from node to node.
    std::map<std::string, size_t>& places = failures_[{job.run.owner, failure.signature}];
    size_t all = 0;
    for (const auto& [nodes, count] : places) all += count;
    if (places[failure.nodes] * 2 <= all) return false;
    if (job.nodes.size() > 1 && !failure.of_first_rank) return true;
    // With no peer that did the same and lived, the program must have ended well elsewhere, and never here.
    const std::set<std::string>& sound = sound_nodes_[{job.run.owner, job.application}];
    return !sound.empty() && !sound.contains(failure.nodes);
  }

 private:
  std::map<UsersProgram, std::map<std::string, size_t>> failures_;
  std::map<UsersProgram, std::set<std::string>> sound_nodes_;
  std::map<std::string, std::set<uid_t>> users_by_signature_;
};

/// Of a Poisson variable with that mean.
double chance_of_at_least(size_t count, double mean) {
  double below = 0;
  double term = std::exp(-mean);
  for (size_t i = 0; i < count; term *= mean / static_cast<double>(++i)) below += term;
  return 1 - below;
}

struct NodeRecord {
  SuspectNode suspect;
  double exposure = 0;  ///< Its jobs, each divided by its number of nodes: how often chance could pick it.
  bool blamed_recently = false;
};

}  // namespace

std::vector<SuspectNode> find_suspects(const std::vector<JobSummary>& jobs,
                                       const std::vector<JobSummary>& earlier_jobs) {
  Controls controls;
  std::map<std::string, NodeRecord> nodes;
  double exposure = 0;
  for (const auto* list : {&jobs, &earlier_jobs}) {
    for (const JobSummary& job : *list) {
      if (job.run.local) continue;
      controls.add(job);
      ++exposure;
      for (const std::string& node : job.nodes) {
        ++nodes[node].suspect.jobs_on_it;
        nodes[node].exposure += 1 / static_cast<double>(job.nodes.size());
      }
    }
  }
  double blames = 0;
  const auto blame = [&](const JobSummary& job, const std::string& node, const std::string& symptom,
                         bool recent) {
    NodeRecord& record = nodes[node];
    SuspectNode& suspect = record.suspect;
    // One user's many jobs are one experiment.
    blames += !suspect.blamed_by.users.contains(job.run.owner);
    suspect.blamed_by.add(job);
    suspect.jobs_on_it += !std::ranges::binary_search(job.nodes, node);
    if (std::ranges::find(suspect.symptoms, symptom) == suspect.symptoms.end())
      suspect.symptoms.push_back(symptom);
    record.blamed_recently |= recent;
  };
  for (const auto* list : {&jobs, &earlier_jobs}) {
    for (const JobSummary& job : *list) {
      if (job.run.local) continue;
      const auto slow =
          std::ranges::find_if(job.findings, [](const auto& each) { return !each.node.empty(); });
      if (job.failure && controls.points_at_its_node(job)) {
        blame(job, job.failure->nodes, job.failure->signature, list == &jobs);
      } else if (slow != job.findings.end()) {
        blame(job, slow->node, "slower than its peers", list == &jobs);
      }
    }
  }

  // The more nodes there are, the more of them will be unlucky.
  const double greatest_chance = 2 / std::pow(static_cast<double>(nodes.size()), 1.5);
  std::vector<SuspectNode> suspects;
  for (auto& [name, record] : nodes) {
    const size_t users = record.suspect.blamed_by.users.size();
    const double rate_elsewhere =
        (blames - static_cast<double>(users)) / std::max(1.0, exposure - record.exposure);
    if (users < 2 || !record.blamed_recently ||
        chance_of_at_least(users, rate_elsewhere * record.exposure) > greatest_chance)
      continue;
    record.suspect.node = name;
    suspects.push_back(std::move(record.suspect));
  }
  std::ranges::stable_sort(suspects, [](const SuspectNode& a, const SuspectNode& b) {
    return a.blamed_by.users.size() > b.blamed_by.users.size();
  });
  return suspects;
}

}  // namespace jobwake
