#include "spank_plugin/collector/probes/hangs/idle_gpu_probe.hpp"

#include <fmt/format.h>

#include "spank_plugin/collector/probes/hangs/node_quiet.hpp"

namespace jobwake {

void IdleGpuProbe::after_survey() {
  constexpr uint64_t hang_times = 10;
  const Recorder& recorder = context_.recorder;
  size_t count = 0;
  uint64_t busy_us = 0;
  uint64_t observed_us = UINT64_MAX;
  for (const auto& [index, device] : context_.recorder.gpu().devices()) {
    if (!device.allocated) continue;
    ++count;
    busy_us += device.busy_us;
    observed_us = std::min(observed_us, device.observed_us);
  }
  if (count == 0 || has_warned_) return;
  const uint64_t paused_us = recorder.progress().paused_us;
  const bool is_left_to_steps = recorder.step().id == "batch" && runs_srun(context_.table);
  if (std::exchange(busy_us_, busy_us) != busy_us || is_left_to_steps) {
    observed_when_busy_us_ = observed_us;
    paused_when_busy_us_ = paused_us;
  }
  const uint64_t idle_s =
      elapsed(observed_when_busy_us_ + paused_us - paused_when_busy_us_, observed_us) / 1'000'000;
  if (idle_s < hang_times * context_.settings.hang_seconds) return;
  has_warned_ = true;
  context_.announcer.say(
      {fmt::format("The GPU{} of job {} on {} {} run no kernel for {} s. To see what the job does instead: "
                   "jobwake diagnose {}",
                   count == 1 ? "" : "s", recorder.step().job, recorder.step().node,
                   count == 1 ? "has" : "have", idle_s, recorder.step().job)});
}

}  // namespace jobwake
