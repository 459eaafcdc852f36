// Raises the node's peak memory to what the step's cgroup holds, which includes its files in memory.
#pragma once

#include "lib/sys/cgroup.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class StepMemoryProbe final : public Probe {
 public:
  explicit StepMemoryProbe(const ProbeContext& context) : context_(context) {}

  void after_survey() override;

 private:
  void find_group();

  ProbeContext context_;
  bool has_sought_ = false;
  std::optional<Cgroup> group_;  ///< That of all its tasks, if Slurm has made one.
  bool holds_collector_ = false;
};

}  // namespace jobwake
