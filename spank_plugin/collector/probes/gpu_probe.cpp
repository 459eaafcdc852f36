#include "spank_plugin/collector/probes/gpu_probe.hpp"

#include "spank_plugin/collector/probes/gpu/inventory.hpp"

namespace jobwake {

GpuProbe::GpuProbe(const ProbeContext& context)
    : table_(context.table),
      recorder_(context.recorder),
      code_(context.store, context.settings, recorder_),
      devices_(context.settings.nvml_library.value_or(""), recorder_) {
  if (context.board && context.board->parcel_count() > 0)
    inbox_.emplace(*context.board, context.settings.max_cubin_bytes(), table_, recorder_, code_);
}

void GpuProbe::on_module(const std::shared_ptr<CodeModule>& module) {
  if (is_gpu_driver(module->record().path)) {
    recorder_.progress().gpu_driver_loaded = true;
    devices_.on_driver(module->record().path);
  }
  code_.consider(module);
}

void GpuProbe::before_drain() {
  if (inbox_) full_places_ = inbox_->full_places();
}

void GpuProbe::after_drain() {
  if (inbox_) inbox_->drain(full_places_);
}

void GpuProbe::record_results(Instant deadline) {
  code_.record(deadline);
  devices_.record(table_, deadline);
}

}  // namespace jobwake
