#include "spank_plugin/collector/probes/hangs/node_quiet.hpp"

#include <map>

namespace jobwake {

Duration quiet_time_of_node(const ProcessTable& table, const Recorder& recorder) {
  struct Effort {
    uint32_t rank = 0;
    uint64_t running_us = 0;
    uint64_t quiet_us = UINT64_MAX;
  };
  std::map<uint32_t, Effort> processes;
  for (const auto& thread : table.threads()) {
    const ThreadLog& log = thread->log;
    if (thread->ended || !recorder.is_of_a_rank(thread->process->id)) continue;
    Effort& process = processes[thread->process->id];
    process.rank = log.rank();
    process.running_us += log.record().times.running_us;
    if (recorder.paths().meanings(log.standstill().path()).has(Meaning::background)) continue;
    const uint64_t progress_us = log.standstill().latest_progress_us(log.record().main);
    process.quiet_us = std::min(process.quiet_us, elapsed(progress_us, recorder.offset_us(Clock::now())));
  }
  std::map<uint32_t, Effort> busiest;
  for (const auto& [id, process] : processes) {
    Effort& of_rank = busiest.try_emplace(process.rank, process).first->second;
    if (process.running_us > of_rank.running_us) of_rank = process;
  }
  uint64_t quiet_us = UINT64_MAX;
  for (const auto& [rank, process] : busiest) quiet_us = std::min(quiet_us, process.quiet_us);
  return (quiet_us == UINT64_MAX ? 0 : quiet_us) * 1us;
}

bool runs_srun(const ProcessTable& table) {
  return std::ranges::any_of(table.threads(), [](const auto& thread) {
    return !thread->ended && thread->log.record().name == "srun";
  });
}

}  // namespace jobwake
