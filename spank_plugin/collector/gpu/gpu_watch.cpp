#include "spank_plugin/collector/gpu/gpu_watch.hpp"

#include "spank_plugin/collector/gpu/inventory.hpp"

namespace jobwake {

GpuWatch::GpuWatch(const Settings& settings, const fs::path& store, const std::optional<SharedBoard>& board,
                   ProcessTable& table, Recorder& recorder)
    : table_(table),
      recorder_(recorder),
      code_(store, settings, recorder),
      devices_(settings.nvml_library.value_or(""), recorder) {
  if (board && board->parcel_count() > 0)
    inbox_.emplace(*board, settings.max_cubin_bytes(), table, recorder, code_);
}

void GpuWatch::consider(const std::shared_ptr<CodeModule>& module) {
  if (is_gpu_driver(module->record().path)) {
    recorder_.progress().gpu_driver_loaded = true;
    devices_.start();
  }
  code_.consider(module);
}

void GpuWatch::before_drain() {
  if (inbox_) full_places_ = inbox_->full_places();
}

void GpuWatch::after_drain() {
  if (inbox_) inbox_->drain(full_places_);
}

void GpuWatch::record(Instant deadline) {
  code_.record(deadline);
  devices_.record(table_, deadline);
}

}  // namespace jobwake
