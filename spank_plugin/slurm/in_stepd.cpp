#include "spank_plugin/slurm/in_stepd.hpp"

#include <csignal>
#include <thread>
#include "config/options.hpp"
#include "config/policy.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/slurm/job_label.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {

InStepd::InStepd(spank_t spank, const Request& request)
    : local_tasks_(std::max(1U, item<uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT))),
      speaks_for_step_(item<uint32_t>(spank, S_JOB_NODEID) == 0) {
  const std::optional<std::string> asked = request.options ? request.options : options_lost_in_export(spank);
  // Whoever has not asked for a profile is not told of its faults.
  speaks_for_step_ &= asked.has_value();
  try {
    // The options can come straight from the user's environment, past srun's check.
    const std::optional<Options> options = asked ? std::optional(parse_options(*asked)) : std::nullopt;
    if ((options && options->off) || step_id(spank) == "extern") return;
    Decision decision = decide(options, load_settings(request.settings_file), step_facts(spank));
    setup_problem_ = std::move(decision.remark);
    if (!decision.settings) return;
    Assignment assignment = assignment_for(spank, std::move(*decision.settings));
    assignment.settings_file = request.settings_file;
    assignment.is_asked_for = options.has_value();
    supervisor_.emplace(std::move(assignment), options.value_or(Options()), job_identity(spank),
                        [this](const std::string& problem) { return complain(problem); });
    const Step& step = supervisor_->step();
    if (step.node_index == 0) log_.emplace(step.job_id, step.id);
  } catch (const std::exception& error) {
    setup_problem_ = std::string("not profiled: ") + error.what();
  }
}

/// A fault that all nodes share must not cost the user a line for each. So only the first node speaks;
/// the others' faults reach the user through their recordings, and the admin through slurmd's log.
bool InStepd::complain(const std::string& problem) const {
  (speaks_for_step_ ? slurm_spank_log : slurm_info)("jobwake: %s: %s", printable(node_name()).c_str(),
                                                    printable(problem).c_str());
  return speaks_for_step_;
}

void InStepd::on_task_forked(spank_t spank) {
  if (!setup_problem_.empty()) complain(std::exchange(setup_problem_, ""));
  if (!supervisor_) return;
  supervisor_->add_task(item<uint32_t>(spank, S_TASK_GLOBAL_ID), item<pid_t>(spank, S_TASK_PID));
  if (supervisor_->task_count() == local_tasks_) supervisor_->start();
}

void InStepd::prepare_task(spank_t spank) const {
  pass_on_array_task(spank);
  spank_unsetenv(spank, output_file_variable);
  spank_unsetenv(spank, verdict_variable);
  if (supervisor_ && supervisor_->concludes_job())
    spank_setenv(spank, verdict_variable, supervisor_->step().job.c_str(), 1);
  const Environment environment(item<char**>(spank, S_JOB_ENV));
  for (const auto& [name, value] : supervisor_ ? supervisor_->prepare_task(command_of(spank), environment)
                                               : without_injection(environment)) {
    value.empty() ? spank_unsetenv(spank, name.c_str()) : spank_setenv(spank, name.c_str(), value.c_str(), 1);
  }
}

TaskExit InStepd::exit_of(uint32_t task, int wait_status) {
  const bool is_last = supervisor_->exit_count() + 1 == local_tasks_;
  const LoggedState logged = log_ && (wait_status != 0 || is_last) ? log_->state() : LoggedState();
  // srun -K and MPI have the other tasks killed as soon as Slurm learns of this one.
  const bool may_be_lone_kill =
      wait_status == SIGKILL && !logged.state.is_imposed() && supervisor_->step().task_count > 1;
  return {.task = task,
          .wait_status = static_cast<uint32_t>(wait_status),
          .slurm_state = logged.state.word(),
          .held_back = may_be_lone_kill && !std::exchange(has_held_back_, true),
          .slurm_state_age_us = logged.since_unix_us ? elapsed(*logged.since_unix_us, unix_now_us()) : 0};
}

void InStepd::on_task_exit(spank_t spank) {
  if (!supervisor_) return;
  const auto task = item<uint32_t>(spank, S_TASK_GLOBAL_ID);
  // Only now does the job's environment have the task's id within all components.
  const uint32_t overall_id = Environment(item<char**>(spank, S_JOB_ENV)).number("SLURM_PROCID");
  if (supervisor_->step().heterogeneous && overall_id > task) supervisor_->set_task_offset(overall_id - task);
  const TaskExit exit = exit_of(task, item<int>(spank, S_TASK_EXIT_STATUS));
  supervisor_->add_exit(exit);
  if (exit.held_back) std::this_thread::sleep_for(exit_head_start_us * 1us);
  if (supervisor_->exit_count() == local_tasks_) finish();
}

void InStepd::finish() {
  const bool is_published = supervisor_ && supervisor_->task_count() > 0 && supervisor_->finish();
  // slurmstepd's own standard error is the script's.
  if (is_published && supervisor_->step().id == "batch") {
    const std::string lines = supervisor_->conclude_job();
    for (const std::string_view line : split(lines, '\n')) write_to_stderr(printable(line) + "\n");
  }
  supervisor_.reset();
}

}  // namespace jobwake
