// Records for how long the step was suspended, or had a rank held for a debugger.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class PauseProbe final : public Probe {
 public:
  explicit PauseProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void between_rounds(Instant now) override;

 private:
  bool is_held() const;
  bool is_stopped() const;
  /// Slurm may stop the collector with the ranks, which then finds only that it has slept for long.
  bool has_overslept(Duration interval);

  const ProcessTable& table_;
  Recorder& recorder_;
  std::optional<Instant> last_round_;
  SchedulerTimes own_times_;
};

}  // namespace jobwake
