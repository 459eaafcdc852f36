#include "analyzer/account/gpu_ledger.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace jobwake {

void GpuLedger::add_file(const NodeRecording& file, const Recording& recording) {
  const Step& step = file.step;
  const Progress progress = recording.progress.value_or(Progress());
  code_.add(recording, file.path, file.owner);
  for (const GpuDevice& device : recording.gpus) {
    devices_[{step.job, step.node, device.index}].push_back(
        {device, step.started_unix_us, StepOutline{.id = step.id}.is_script()});
  }
  if (progress.gpu_driver_loaded) nodes_with_driver_.emplace(step.job, step.node);
  tracer_offered_ |= progress.traces_gpu;
  tracer_starts_ += progress.tracer_starts;
  lost_records_ += progress.lost_gpu_records;
}

void GpuLedger::add_work(const Recording& recording, const GpuWork& work, uint32_t node) {
  const auto name = std::ranges::partition_point(recording.gpu_names,
                                                 [&](const GpuName& each) { return each.id < work.name; });
  const bool named = name != recording.gpu_names.end() && name->id == work.name;
  work_[{work.kind, named ? name->text : "[unnamed]"}][node] +=
      {.count = work.count,
       .graph_count = work.in_graph ? work.count : 0,
       .time_ns = work.time_ns,
       .bytes = work.bytes};
}

/// A script has watched its GPUs for the whole job, so its steps' readings would count twice.
GpuUse GpuLedger::merge(const std::vector<Sighted>& records, uint64_t job_started_unix_us) {
  const bool script_watched = std::ranges::any_of(
      records, [](const Sighted& each) { return each.by_script && !each.device.memory_mib.empty(); });
  GpuUse use;
  GpuDevice& sum = use.device;
  for (const auto& [device, started_unix_us, by_script] : records) {
    sum.index = device.index;
    sum.allocated |= device.allocated;
    sum.used_by_job |= device.used_by_job;
    if (!device.uuid.empty()) {
      sum.uuid = device.uuid;
      sum.name = device.name;
      sum.arch = device.arch;
      sum.memory_bytes = device.memory_bytes;
    }
    for (const uint64_t mib : device.memory_mib)
      use.peak_memory_bytes = std::max(use.peak_memory_bytes, mib << 20);
    if (script_watched && !by_script) continue;
    sum.observed_us += device.observed_us;
    sum.busy_us += std::min(device.busy_us, device.observed_us);
    const uint64_t start_us = started_unix_us - std::min(started_unix_us, job_started_unix_us);
    for (size_t i = 0; i < std::min(device.busy_percent.size(), device.memory_mib.size()); ++i)
      use.timeline.push_back({start_us + i * device.bucket_us, device.busy_percent[i], device.memory_mib[i]});
  }
  return use;
}

void GpuLedger::finish(Profile& profile, bool read_cubins, CoverageLedger& gaps) {
  GpuProfile& gpu = profile.gpu;
  for (const auto& [key, records] : devices_) {
    const auto& [job, node, index] = key;
    GpuUse& use = gpu.gpus.emplace_back(merge(records, profile.job.started_unix_us));
    use.node = node;
    use.driver_loaded = nodes_with_driver_.contains({job, node});
  }
  gpu.modules = code_.modules();
  gpu.traced = !work_.empty();
  gpu.lost_records = lost_records_;
  for (const std::string& gap : code_.gaps()) gaps.add_gap(gap);
  if (tracer_offered_ && tracer_starts_ == 0) {
    gaps.add_gap(
        "the GPU tracer never started: no process has used CUDA's driver, or another tool has taken the "
        "tracer's place");
  }
  if (tracer_starts_ > 0 && work_.empty()) gaps.add_gap("the GPU tracer saw no kernel or copy end");
  if (lost_records_ > 0)
    gaps.add_gap(fmt::format("the GPU tracer lost the times of {} kernels and copies", lost_records_));
  for (const std::string& gap :
       link_kernels(read_cubins ? code_.cubins() : std::vector<JobCubin>(), work_, profile))
    gaps.add_gap(gap);
}

}  // namespace jobwake
