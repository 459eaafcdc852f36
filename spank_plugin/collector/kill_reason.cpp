#include "spank_plugin/collector/kill_reason.hpp"

#include <sys/wait.h>

#include <csignal>

#include "lib/slurm/account.hpp"

namespace jobwake {
namespace {

bool was_killed(const TaskExit& exit) {
  const int signal =
      WIFSIGNALED(exit.wait_status) ? WTERMSIG(exit.wait_status) : WEXITSTATUS(exit.wait_status) - 128;
  return signal == SIGTERM || signal == SIGKILL;
}

}  // namespace

std::string ask_why_killed(const Assignment& assignment, const Recording& recording) {
  const Step& step = assignment.step;
  const bool knows_limit = !variable_of(step, "SLURM_JOB_END_TIME").empty();
  const bool killed = (recording.progress && recording.progress->terminated_us != 0) ||
                      std::ranges::any_of(recording.exits, was_killed);
  if (step.job_id == 0 || step.node_index != 0 || knows_limit || !killed) return "";

  ::setenv("PATH", assignment.search_path.c_str(), 1);
  if (!assignment.slurm_conf.empty()) ::setenv("SLURM_CONF", assignment.slurm_conf.c_str(), 1);
  const auto account = ask_squeue(std::to_string(step.job_id), Clock::now() + 500ms).account;
  return account ? account->state.word() : "";
}

}  // namespace jobwake
