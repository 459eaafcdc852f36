#include "spank_plugin/collector/probes/costs/fault_probe.hpp"

#include <fmt/format.h>

namespace jobwake {

void FaultProbe::on_samples(std::span<const Sample> samples) {
  for (const Sample& sample : samples) {
    if (!sample.in_kernel || sample.registers.is_at_system_call() || sample.recorded_path < first_path)
      continue;
    const LiveProcess& process = *sample.thread->process;
    const auto entry = processes_.try_emplace(process.pid, Watched{.peak_kib = process.memory.peak}).first;
    entry->second.paths.push_back(sample.recorded_path);
  }
}

void FaultProbe::settle(const LiveProcess& process, Watched& watched) {
  // The slowest that faults are: a small page under a hypervisor that has to find one too, and a huge one.
  constexpr uint64_t most_us_per_kib = 50;
  constexpr uint64_t most_us_per_fault = 2000;
  const uint64_t period_us = recorder_.progress().sample_period_ns / 1000;
  const uint64_t time_us = watched.paths.size() * period_us;
  const PageFaults counted = page_faults_in(read_if_there(fmt::format("/proc/{}/stat", process.pid)));
  const uint64_t all_faults = counted.minor + counted.major;
  const uint64_t faults = all_faults - std::min(all_faults, watched.faults);
  watched.faults = all_faults;
  const uint64_t growth_kib = process.memory.peak - std::min(process.memory.peak, watched.peak_kib);
  // Interrupts are in the kernel too.
  if (faults * most_us_per_fault < time_us || growth_kib * most_us_per_kib >= time_us) return;
  if (!recorder_.is_of_a_rank(process.id)) return;
  const uint32_t rank = recorder_.process(process.id).rank;
  RankFaults& sums = ranks_[rank];
  sums.count += faults;
  for (const uint32_t path : watched.paths) sums.paths.add(path, period_us);
  recorder_.costs().set(FreshPages{rank, sums.count, sums.paths.amounts()});
}

void FaultProbe::after_survey() {
  std::erase_if(processes_, [&](const auto& entry) { return table_.find(entry.first) == nullptr; });
  for (auto& [pid, watched] : processes_) {
    const LiveProcess& process = *table_.find(pid)->process;
    if (!watched.paths.empty()) settle(process, watched);
    watched.paths.clear();
    watched.peak_kib = process.memory.peak;
  }
}

}  // namespace jobwake
