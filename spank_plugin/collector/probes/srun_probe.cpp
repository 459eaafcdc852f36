#include "spank_plugin/collector/probes/srun_probe.hpp"
#include "spank_plugin/collector/probes/hangs/node_quiet.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

namespace jobwake {

void SrunProbe::on_tasks_ended() {
  const Instant deadline =
      Clock::now() + std::min<Duration>(4s, context_.settings.finish_timeout_seconds * 500ms);
  const std::vector<TaskExit>& exits = context_.recorder.exits();
  if (context_.recorder.step().id != "batch" || exits.empty() || exits.front().wait_status != SIGTERM) return;
  while (Clock::now() < deadline && runs_srun(context_.table)) {
    std::this_thread::sleep_for(20ms);
    context_.scheduler.run_round(Looks::all);
  }
}

}  // namespace jobwake
