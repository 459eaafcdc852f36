// Decides when message queues and user-level threads are read: for `jobwake diagnose`, at a failure, and when
// a process stands still, so that they are in the recording before any SIGKILL.
#pragma once

#include "spank_plugin/collector/probes/inspections.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class InspectionProbe final : public Probe {
 public:
  InspectionProbe(const ProbeContext& context, const MemoryGuard& memory)
      : scheduler_(context.scheduler), inspections_(context.table, context.recorder, memory) {}

  void between_rounds(Instant now) override;
  void record_gathered(BellCall& call) override;
  void on_tasks_ended() override { inspections_.collect(Clock::now()); }

 private:
  void inspect_now();

  Scheduler& scheduler_;
  Inspections inspections_;
  Instant next_at_failure_;
};

}  // namespace jobwake
