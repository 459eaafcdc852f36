// Keeps a cancelled batch script's step alive until its srun has ended. Slurm kills what is left of the job
// as soon as the script has, which would be before srun has printed its step's diagnosis.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class SrunProbe final : public Probe {
 public:
  explicit SrunProbe(const ProbeContext& context) : context_(context) {}

  void on_tasks_ended() override;

 private:
  ProbeContext context_;
};

}  // namespace jobwake
