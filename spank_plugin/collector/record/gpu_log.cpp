#include "spank_plugin/collector/record/gpu_log.hpp"

namespace jobwake {

uint32_t GpuLog::name_id(const std::string& name) {
  constexpr size_t max_names = 20'000;
  if (const auto known = names_.records.find(name); known != names_.records.end()) return known->second.id;
  if (names_.records.size() == max_names) return 0;
  const auto id = static_cast<uint32_t>(names_.records.size() + 1);
  names_.change(name) = {id, name};
  return id;
}

bool GpuLog::add_work(const GpuWork& work) {
  constexpr size_t max_totals = 100'000;
  const std::tuple key(work.rank, work.path, work.name, work.in_graph);
  if (work_.records.size() == max_totals && !work_.records.contains(key)) return false;
  GpuWork& total = work_.change(key);
  if (total.id == 0) {
    total = work;
    total.id = static_cast<uint32_t>(work_.records.size());
  } else {
    total.count += work.count;
    total.time_ns += work.time_ns;
    total.bytes += work.bytes;
  }
  return true;
}

void GpuLog::write(Recording& recording, Extent extent) {
  modules_.write(recording.gpu_modules, extent);
  devices_.write(recording.gpus, extent);
  cubins_.write(recording.traced_cubins, extent);
  names_.write(recording.gpu_names, extent);
  work_.write(recording.gpu_work, extent);
}

}  // namespace jobwake
