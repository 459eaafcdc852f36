#include "analyzer/account/programs.hpp"

#include <algorithm>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A fork that starts no other program is part of its parent's run.
bool begins_a_run(const Process& process, const Recording& recording) {
  if (process.exec_count > 0) return true;
  const auto parent = std::ranges::lower_bound(recording.processes, process.parent, {}, &Process::id);
  return parent == recording.processes.end() || parent->id != process.parent ||
         parent->program != process.program;
}

bool is_failed_task(const Process& process, const Recording& recording) {
  const auto exit = std::ranges::find(recording.exits, process.task, &TaskExit::task);
  return process.parent == 0 && exit != recording.exits.end() && exit->wait_status != 0;
}

}  // namespace

void ProgramLedger::add(const RankMembers& members, const Recording& recording,
                        const std::map<uint32_t, uint64_t>& pipe_wait_us) {
  for (const auto& [process, use] : use_by_process(members, recording)) {
    const std::string_view name = base_name(process->program);
    // srun's closing lines are no part of the job.
    if (name.starts_with("jobwake")) continue;
    auto known = programs_.find(name);
    if (known == programs_.end()) known = programs_.emplace(name, ProgramUse{std::string(name)}).first;
    ProgramUse& program = known->second;
    if (begins_a_run(*process, recording)) program.runs += uint64_t{1} + process->folded;
    program.failures += is_failed_task(*process, recording) ? 1 : process->failures;
    program.cpu_us += use.cpu_us;
    program.peak_rss_bytes = std::max(program.peak_rss_bytes, process->peak_rss_bytes);
    program.read_bytes += use.moved.read[Channel::file];
    program.written_bytes += use.moved.written[Channel::file];
    if (const auto wait = pipe_wait_us.find(process->id); wait != pipe_wait_us.end())
      program.pipe_wait_us += wait->second;
  }
}

std::vector<ProgramUse> ProgramLedger::take() {
  std::vector<ProgramUse> all;
  all.reserve(programs_.size());
  for (auto& [name, program] : programs_) all.push_back(std::move(program));
  std::ranges::stable_sort(all, std::greater(), &ProgramUse::cpu_us);
  return all;
}

const ProgramUse* slowest_stage(const std::vector<ProgramUse>& programs) {
  constexpr uint64_t least_us = 500'000;
  if (programs.size() < 2 || programs.front().cpu_us < least_us) return nullptr;
  const ProgramUse& busiest = programs.front();
  const bool is_awaited = std::any_of(programs.begin() + 1, programs.end(), [&](const ProgramUse& other) {
    return other.pipe_wait_us > std::max(busiest.cpu_us / 4, busiest.pipe_wait_us);
  });
  return is_awaited ? &busiest : nullptr;
}

}  // namespace jobwake
