// On a step's first node: tells the job once if its GPUs there have long stood idle.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class IdleGpuProbe final : public Probe {
 public:
  explicit IdleGpuProbe(const ProbeContext& context) : context_(context) {}

  void after_survey() override;

 private:
  ProbeContext context_;
  uint64_t busy_us_ = 0;  ///< Of all of them, at the latest survey.
  uint64_t observed_when_busy_us_ = 0;
  uint64_t paused_when_busy_us_ = 0;
  bool has_warned_ = false;
};

}  // namespace jobwake
