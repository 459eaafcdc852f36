// All that the collector does about GPUs. For a step without them, that is a look at each module's sections.
#pragma once

#include "config/settings.hpp"
#include "spank_plugin/collector/gpu/device_watch.hpp"
#include "spank_plugin/collector/gpu/trace_inbox.hpp"

namespace jobwake {

class GpuWatch {
 public:
  GpuWatch(const Settings& settings, const fs::path& store, const std::optional<SharedBoard>& board,
           ProcessTable& table, Recorder& recorder);

  void consider(const std::shared_ptr<CodeModule>& module);

  /// Around the draining of the sample source.
  void before_drain();
  void after_drain();

  /// Records what its threads have found, after waiting for them until the deadline.
  void record(Instant deadline);

 private:
  ProcessTable& table_;
  Recorder& recorder_;
  CodeKeeper code_;
  DeviceWatch devices_;
  std::optional<TraceInbox> inbox_;
  std::vector<uint32_t> full_places_;
};

}  // namespace jobwake
