#include "spank_plugin/collector/probes/srun_probe.hpp"

#include <algorithm>
#include <csignal>
#include <thread>

namespace jobwake {

void SrunProbe::on_tasks_ended() {
  const Instant deadline =
      Clock::now() + std::min<Duration>(4s, context_.settings.finish_timeout_seconds * 500ms);
  const auto is_srun = [](const auto& thread) {
    return !thread->ended && thread->log.record().name == "srun";
  };
  const std::vector<TaskExit>& exits = context_.recorder.exits();
  if (context_.recorder.step().id != "batch" || exits.empty() || exits.front().wait_status != SIGTERM) return;
  while (Clock::now() < deadline && std::ranges::any_of(context_.table.threads(), is_srun)) {
    std::this_thread::sleep_for(20ms);
    context_.scheduler.run_round(Looks::all);
  }
}

}  // namespace jobwake
