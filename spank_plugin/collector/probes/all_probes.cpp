#include "spank_plugin/collector/probes/all_probes.hpp"

#include "spank_plugin/collector/probes/aside_probe.hpp"
#include "spank_plugin/collector/probes/binary_probe.hpp"
#include "spank_plugin/collector/probes/costs/fault_probe.hpp"
#include "spank_plugin/collector/probes/costs/file_probe.hpp"
#include "spank_plugin/collector/probes/costs/lock_probe.hpp"
#include "spank_plugin/collector/probes/costs/pressure_probe.hpp"
#include "spank_plugin/collector/probes/costs/thread_probe.hpp"
#include "spank_plugin/collector/probes/costs/trend_probe.hpp"
#include "spank_plugin/collector/probes/failures/failure_probe.hpp"
#include "spank_plugin/collector/probes/failures/guest_probe.hpp"
#include "spank_plugin/collector/probes/failures/loader_probe.hpp"
#include "spank_plugin/collector/probes/gpu_probe.hpp"
#include "spank_plugin/collector/probes/hangs/hang_probe.hpp"
#include "spank_plugin/collector/probes/hangs/idle_gpu_probe.hpp"
#include "spank_plugin/collector/probes/hold_probe.hpp"
#include "spank_plugin/collector/probes/inspection_probe.hpp"
#include "spank_plugin/collector/probes/library_probe.hpp"
#include "spank_plugin/collector/probes/look_probe.hpp"
#include "spank_plugin/collector/probes/memory_probe.hpp"
#include "spank_plugin/collector/probes/mpi/mpi_probe.hpp"
#include "spank_plugin/collector/probes/pause_probe.hpp"
#include "spank_plugin/collector/probes/perf_map_probe.hpp"
#include "spank_plugin/collector/probes/srun_probe.hpp"
#include "spank_plugin/collector/probes/step_memory_probe.hpp"
#include "spank_plugin/collector/probes/usage_probe.hpp"
#include "spank_plugin/collector/probes/waits/wait_probe.hpp"

namespace jobwake {

Probes make_probes(const ProbeContext& context) {
  Probes probes;
  auto memory = std::make_unique<MemoryProbe>(context);
  const MemoryGuard& guard = memory->guard();
  probes.push_back(std::move(memory));
  if (context.board) {
    // A request for looks is taken before the failures, and so is answered after them.
    probes.push_back(std::make_unique<LookProbe>(context));
    probes.push_back(std::make_unique<FailureProbe>(context));
    // A guest could not tell whether it is one of those programs.
    if (context.settings.programs_left_alone.empty()) probes.push_back(std::make_unique<GuestProbe>(context));
    if ((*context.board)->hold_seconds > 0) probes.push_back(std::make_unique<HoldProbe>(context));
    if ((*context.board)->logs_mpi) probes.push_back(std::make_unique<MpiProbe>(context));
  }
  // It acts on what the probes for looks and failures have found.
  probes.push_back(std::make_unique<InspectionProbe>(context, guard));
  probes.push_back(std::make_unique<SrunProbe>(context));
  // At the end it takes what was posted during the wait for srun.
  if (context.board) probes.push_back(std::make_unique<AsideProbe>(context));
  probes.push_back(std::make_unique<UsageProbe>(context));
  probes.push_back(std::make_unique<StepMemoryProbe>(context));
  probes.push_back(std::make_unique<PauseProbe>(context));
  probes.push_back(std::make_unique<FileProbe>(context));
  probes.push_back(std::make_unique<LockProbe>(context));
  probes.push_back(std::make_unique<WaitProbe>(context));
  probes.push_back(std::make_unique<FaultProbe>(context));
  probes.push_back(std::make_unique<PressureProbe>(context));
  probes.push_back(std::make_unique<ThreadProbe>(context));
  probes.push_back(std::make_unique<TrendProbe>(context));
  probes.push_back(std::make_unique<LoaderProbe>(context));
  probes.push_back(std::make_unique<PerfMapProbe>(context));
  probes.push_back(std::make_unique<LibraryProbe>(context));
  // It answers before the probe for failures lets a process die.
  probes.push_back(std::make_unique<BinaryProbe>(context));
  probes.push_back(std::make_unique<GpuProbe>(context));
  if (context.settings.on_hang != OnHang::off) {
    probes.push_back(std::make_unique<HangProbe>(context, guard));
    probes.push_back(std::make_unique<IdleGpuProbe>(context));
  }
  return probes;
}

}  // namespace jobwake
