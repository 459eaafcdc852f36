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

/// A script that requeues or cancels its own job may end before Slurm's signal comes.
bool may_have_ended_itself(const Recording& recording) {
  return recording.step->id == "batch" &&
         std::ranges::any_of(recording.processes, [](const Process& process) {
           return process.program.ends_with("/scontrol") || process.program.ends_with("/scancel");
         });
}

JobState ask_controller(const Assignment& assignment) {
  ::setenv("PATH", assignment.search_path.c_str(), 1);
  if (!assignment.slurm_conf.empty()) ::setenv("SLURM_CONF", assignment.slurm_conf.c_str(), 1);
  const std::string job = std::to_string(assignment.step.job_id);
  const SlurmAnswer answer = ask_squeue({job}, Clock::now() + 1s);
  const SlurmAccount* account = answer.of(job);
  if (!account) return JobState::unknown;
  return account->state == JobState::pending ? JobState::requeued : account->state;
}

}  // namespace

std::string ask_why_killed(const Assignment& assignment, const Recording& recording) {
  const Step& step = assignment.step;
  if (step.job_id == 0 || step.node_index != 0) return "";
  JobState logged;
  for (const TaskExit& exit : recording.exits) {
    if (const JobState state = JobState::named(exit.slurm_state);
        !logged.is_imposed() && state != JobState::unknown)
      logged = state;
  }
  // The same word is logged when only the step is ended, or only signalled.
  if (logged.is_imposed() && logged != JobState::cancelled) return logged.word();
  const bool killed = (recording.progress && recording.progress->terminated_us != 0) ||
                      std::ranges::any_of(recording.exits, was_killed);
  // Nothing is logged when a suspended job is cancelled.
  if (logged != JobState::cancelled && !killed && !may_have_ended_itself(recording)) return "";
  const JobState asked = ask_controller(assignment);
  return (asked == JobState::unknown && logged == JobState::cancelled ? logged : asked).word();
}

}  // namespace jobwake
