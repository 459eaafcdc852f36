#include "analyzer/jobs/runs.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>
#include <set>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/unobserved_cpu.hpp"
#include "lib/recording/reader.hpp"
#include "lib/recording/shown_text.hpp"
#include "lib/sys/error.hpp"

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

/// Makes the ids of a heterogeneous step's tasks those that its programs see.
void add_task_offset(Recording& recording) {
  const uint32_t offset = recording.step ? recording.step->task_offset : 0;
  if (offset == 0) return;
  const uint32_t rank_offset = recording.progress && recording.progress->has_launched_ranks ? 0 : offset;
  for (Task& task : recording.tasks) task.id += offset;
  for (TaskExit& exit : recording.exits) exit.task += offset;
  for (Process& process : recording.processes)
    process.task += offset, process.rank += process.launched ? 0 : offset;
  for (Failure& failure : recording.failures) failure.task += offset, failure.rank += rank_offset;
  for (Timeline& timeline : recording.timelines) timeline.rank += rank_offset;
}

NodeRecording from_head(Recording head, const fs::path& path, uid_t owner) {
  add_task_offset(head);
  make_fit_to_show(head);
  if (!head.step)
    fail("{} is cut off or damaged before its first record: nothing is readable", path.native());
  std::map<uint32_t, uint64_t> dying_us;
  for (const Task& task : head.tasks) {
    if (task.dying_us != 0) dying_us[task.id] = task.dying_us;
  }
  return {path,
          owner,
          std::move(*head.step),
          head.progress.value_or(Progress()),
          head.tasks.size(),
          std::move(head.exits),
          std::move(head.failures),
          std::move(head.slurm_state),
          std::move(dying_us)};
}

NodeRecording open_part(const OpenFile& file, const fs::path& path, const std::optional<PackMember>& member) {
  const uint64_t size_bytes = member ? member->size_bytes : file.status.st_size;
  const fs::path name = member ? fs::path(fmt::format("{} in {}", member->name, path.native())) : path;
  NodeRecording node = from_head(read_recording_head(file.fd, member ? member->offset : 0, size_bytes, name),
                                 name, file.status.st_uid);
  node.path = path;
  node.size_bytes = size_bytes;
  node.written_unix_us = modified_ns(file.status) / 1000;
  node.member = member;
  return node;
}

ReadRecording read_stored(const NodeRecording& node, Detail detail) {
  const OpenFile file = open_regular(node.path, O_NOFOLLOW);
  if (file.status.st_uid != node.owner) fail("{} has changed hands while it was read", node.path.native());
  return node.member ? decode_recording(read_member(file, *node.member, node.path), node.path, detail)
                     : read_recording(file, node.path, detail);
}

}  // namespace

ReadRecording NodeRecording::read(Detail detail) const {
  ReadRecording read =
      fresh_bytes.empty() ? read_stored(*this, detail) : decode_recording(fresh_bytes, path, detail);
  add_task_offset(read.recording);
  account_for_unobserved_cpu(read.recording);
  make_fit_to_show(read.recording);
  return read;
}

NodeRecording fresh_node_recording(std::string bytes, const std::string& node, uid_t owner) {
  const std::string name = "the answer of " + node;
  NodeRecording file = from_head(decode_recording(bytes, name, Detail::core).recording, name, owner);
  file.fresh_bytes = std::move(bytes);
  return file;
}

FoundFiles open_recordings(const std::vector<fs::path>& paths) {
  FoundFiles found;
  std::set<std::string> listed;
  for (const fs::path& path : paths) {
    const auto attempt = [&](const auto& work) {
      try {
        work();
      } catch (const std::runtime_error& error) {
        found.unreadable.emplace(path.parent_path(), error.what());
      }
    };
    attempt([&] {
      const OpenFile file = open_regular(path, O_NOFOLLOW);
      if (!is_pack(file)) return found.files.push_back(open_part(file, path, std::nullopt));
      if (listed.empty()) listed.insert(paths.begin(), paths.end());
      for (const PackMember& member : read_pack_index(file, path)) {
        if (!listed.contains((path.parent_path() / member.name).native()))
          attempt([&] { found.files.push_back(open_part(file, path, member)); });
      }
    });
  }
  return found;
}

FoundRuns group_into_runs(FoundFiles opened) {
  FoundRuns found;
  auto& [files, unreadable_by_directory] = opened;
  for (const auto& [directory, message] : unreadable_by_directory) found.unreadable.push_back(message);
  std::stable_sort(files.begin(), files.end(), [](const NodeRecording& a, const NodeRecording& b) {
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
