#include "analyzer/jobs/rank_process.hpp"

#include <fcntl.h>

#include <algorithm>
#include <map>

#include "lib/recording/reader.hpp"

namespace jobwake {
namespace {

std::optional<uint32_t> busiest_pid(const Recording& recording, uint32_t rank) {
  std::map<uint32_t, uint64_t> living_cpu_us;
  for (const Thread& thread : recording.threads) {
    if (!thread.ended) living_cpu_us[thread.process] += thread.times.running_us;
  }
  const Process* busiest = nullptr;
  for (const Process& process : recording.processes) {
    if (process.rank != rank || !living_cpu_us.contains(process.id)) continue;
    if (!busiest || living_cpu_us[process.id] > living_cpu_us[busiest->id]) busiest = &process;
  }
  return busiest ? std::optional(busiest->pid) : std::nullopt;
}

}  // namespace

std::vector<const NodeRecording*> running_files(const Run& run) {
  std::vector<const NodeRecording*> files;
  for (auto file = run.files.rbegin(); file != run.files.rend(); ++file) {
    if (file->exits.size() < file->task_count) files.push_back(&*file);
  }
  return files;
}

std::optional<RankProcess> find_rank_process(const Run& run, uint32_t rank, bool only_held) {
  const std::vector<const NodeRecording*> files = running_files(run);
  std::optional<RankProcess> busiest;
  for (const NodeRecording* file : files) {
    const Recording recording = file->read(Detail::core).recording;
    // In any step, since mpirun starts some ranks from the batch script and the others through srun.
    for (const Hold& hold : recording.holds) {
      if (hold.rank == rank) return RankProcess{file->step, hold.pid, !hold.released};
    }
    if (only_held || busiest || file->step.id != files.front()->step.id) continue;
    if (const auto pid = busiest_pid(recording, rank)) busiest = {file->step, *pid};
  }
  return busiest;
}

}  // namespace jobwake
