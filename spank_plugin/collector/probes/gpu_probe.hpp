// All that the collector does about GPUs. For a step without them, that is a look at each module's sections.
#pragma once

#include "spank_plugin/collector/probes/gpu/device_watch.hpp"
#include "spank_plugin/collector/probes/gpu/trace_inbox.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class GpuProbe final : public Probe {
 public:
  explicit GpuProbe(const ProbeContext& context);

  bool polls_board() const override { return inbox_.has_value(); }
  void before_drain() override;
  void after_drain() override;
  void on_module(const std::shared_ptr<CodeModule>& module) override;
  void record_results(Instant deadline) override;

 private:
  ProcessTable& table_;
  Recorder& recorder_;
  CodeKeeper code_;
  DeviceWatch devices_;
  std::optional<TraceInbox> inbox_;
  std::vector<uint32_t> full_places_;
};

}  // namespace jobwake
