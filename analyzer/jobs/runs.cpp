#include "analyzer/jobs/runs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/jobs/job_name.hpp"

namespace jobwake {
namespace {

/// The latest run of one job, as far as it has been seen.
class OpenRun {
 public:
  OpenRun(size_t index, const Step& first) : index_(index), restart_count_(first.restart_count) {}

  size_t index() const { return index_; }

  /// False if the step cannot be part of this run.
  bool admit(const Step& step) {
    const bool same_launch =
        launches_.try_emplace({step.job, step.id}, step.launch).first->second == step.launch;
    // Only some releases of Slurm give every step the count, and a script gets it too late.
    const bool only_script =
        nodes_.size() == 1 && launches_.contains({step.job, "batch"}) && step.id != "batch";
    if (only_script) restart_count_ = std::max(restart_count_, step.restart_count);
    const bool restarted = step.restart_count > restart_count_;
    return same_launch && !restarted && nodes_.emplace(step.job + "." + step.id, step.node).second;
  }

 private:
  size_t index_;
  uint32_t restart_count_;
  std::map<std::pair<std::string, std::string>, std::string> launches_;
  std::set<std::pair<std::string, std::string>> nodes_;
};

}  // namespace

FoundRuns group_into_runs(FoundFiles opened) {
  FoundRuns found;
  std::vector<NodeRecording>& files = opened.files;
  const auto& unreadable_by_directory = opened.unreadable;
  for (const auto& [directory, message] : unreadable_by_directory) found.unreadable.push_back(message);
  std::ranges::stable_sort(files, [](const NodeRecording& a, const NodeRecording& b) {
    return std::tie(a.step.started_unix_us, a.step.id, a.step.node) <
           std::tie(b.step.started_unix_us, b.step.id, b.step.node);
  });

  std::map<std::tuple<uid_t, std::string, std::string>, OpenRun> open_runs;
  std::set<std::pair<size_t, fs::path>> directories_of_runs;
  for (NodeRecording& file : files) {
    const auto job = std::tuple(file.owner, file.step.cluster, without_component(file.step.job));
    auto run = open_runs.find(job);
    if (run == open_runs.end() || !run->second.admit(file.step)) {
      run = open_runs.insert_or_assign(job, OpenRun(found.runs.size(), file.step)).first;
      run->second.admit(file.step);
      found.runs.emplace_back();
    }
    if (!unreadable_by_directory.empty())
      directories_of_runs.emplace(run->second.index(), file.path.parent_path());
    found.runs[run->second.index()].files.push_back(std::move(file));
  }
  for (const auto& [index, directory] : directories_of_runs) {
    const auto [first, last] = unreadable_by_directory.equal_range(directory);
    for (auto each = first; each != last; ++each) found.runs[index].unreadable.push_back(each->second);
  }
  return found;
}

}  // namespace jobwake
