#include "analyzer/account/members.hpp"

#include <algorithm>

#include "lib/frames/container_runtimes.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::map<uint32_t, RankMembers> members_by_rank(const Recording& recording, bool tasks_are_ranks) {
  std::map<uint32_t, RankMembers> ranks;
  std::unordered_map<uint32_t, RankMembers*> by_process;
  for (const Process& process : recording.processes) {
    (by_process[process.id] = &ranks[process.launched || tasks_are_ranks ? process.rank : no_rank])
        ->processes.push_back(&process);
  }
  for (const Thread& thread : recording.threads) {
    if (const auto found = by_process.find(thread.process); found != by_process.end())
      found->second->threads.push_back(&thread);
  }
  std::erase_if(ranks, [](const auto& entry) { return entry.second.threads.empty(); });
  return ranks;
}

std::set<uint32_t> launching_processes(const Recording& recording) {
  std::set<uint32_t> launching;
  // Children come after their parents.
  for (auto process = recording.processes.rbegin(); process != recording.processes.rend(); ++process) {
    if (starts_with_any(base_name(process->program),
                        {"srun", "mpirun", "mpiexec", "orterun", "orted", "prte", "hydra_", "jobwake"}))
      launching.insert(process->id);
    if (process->launched) launching.erase(process->id);
    if (process->launched || launching.contains(process->id)) launching.insert(process->parent);
    // Its parent may be the very process that becomes the container's program.
    if (is_container_runtime(process->program)) launching.insert(process->id);
  }
  return launching;
}

std::vector<std::pair<const Process*, ProcessUse>> use_by_process(const RankMembers& members,
                                                                  const Recording& recording) {
  const bool has_traffic = recording.progress && recording.progress->has_traffic;
  std::vector<std::pair<const Process*, ProcessUse>> all;
  all.reserve(members.processes.size());
  // At its exit the kernel has counted what a process stored after the last look at its threads.
  std::vector<std::pair<uint64_t, uint64_t>> last_bytes;
  last_bytes.reserve(members.processes.size());
  for (const Process* process : members.processes) {
    all.emplace_back(process, ProcessUse());
    last_bytes.emplace_back(process->stored_read_bytes, process->stored_written_bytes);
  }
  for (const Thread* thread : members.threads) {
    const auto index = std::ranges::lower_bound(members.processes, thread->process, {}, &Process::id) -
                       members.processes.begin();
    ProcessUse& use = all.at(index).second;
    use.cpu_us += thread->times.running_us;
    use.moved += moved_by(*thread, has_traffic);
    auto& [read, written] = last_bytes[index];
    read -= std::min(read, thread->reads.stored_bytes);
    written -= std::min(written, thread->writes.stored_bytes);
  }
  for (size_t i = 0; i < all.size(); ++i) {
    auto& [process, use] = all[i];
    use.cpu_us = process->has_final_usage ? process->cpu_us : std::max(use.cpu_us, process->cpu_us);
    use.moved.read[Channel::file] += last_bytes[i].first;
    use.moved.written[Channel::file] += last_bytes[i].second;
  }
  return all;
}

const ThreadWeights* weights_of(const Recording& recording, const Thread& thread) {
  const auto found = std::ranges::lower_bound(recording.weights, thread.id, {}, &ThreadWeights::thread);
  return found != recording.weights.end() && found->thread == thread.id ? &*found : nullptr;
}

Moved describe_rank(const RankMembers& members, const Recording& recording, RankProfile& rank) {
  Moved moved;
  for (const auto& [process, use] : use_by_process(members, recording)) {
    rank.process_count += uint64_t{1} + process->folded;
    rank.peak_rss_bytes = std::max({rank.peak_rss_bytes, process->peak_rss_bytes, process->rank_peak_bytes});
    moved += use.moved;
  }
  rank.moved += moved;
  uint64_t start_us = UINT64_MAX;
  uint64_t end_us = 0;
  for (const Thread* thread : members.threads) {
    start_us = std::min(start_us, thread->started_us);
    // One that stands for many has their times added together.
    if (thread->folded == 0) end_us = std::max(end_us, thread->started_us + thread->times.wall_us());
    rank.thread_count += uint64_t{1} + thread->folded;
    rank.times += thread->times;
    rank.cpus.insert(rank.cpus.end(), thread->cpus.begin(), thread->cpus.end());
  }
  rank.wall_us = end_us - std::min(end_us, start_us);
  const uint32_t task_id = members.processes.front()->task;
  for (const Task& task : recording.tasks) {
    if (task.id == task_id && rank.cpus.empty()) rank.cpus = task.cpus;
  }
  std::ranges::sort(rank.cpus);
  rank.cpus.erase(std::unique(rank.cpus.begin(), rank.cpus.end()), rank.cpus.end());
  for (const TaskExit& exit : recording.exits) {
    // A launcher's status is not that of each of its ranks.
    if (exit.task == task_id && (exit.wait_status == 0 || !members.processes.front()->launched ||
                                 members.processes.front()->parent == 0))
      rank.ending = Ending::of_wait_status(exit.wait_status);
  }
  return moved;
}

}  // namespace jobwake
