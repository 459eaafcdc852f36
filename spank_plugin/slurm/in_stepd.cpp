#include "spank_plugin/slurm/in_stepd.hpp"

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {

InStepd::InStepd(spank_t spank, const Request& request)
    : local_tasks_(std::max(1U, item<uint32_t>(spank, S_JOB_LOCAL_TASK_COUNT))),
      speaks_for_step_(item<uint32_t>(spank, S_JOB_NODEID) == 0) {
  try {
    // The options can come straight from the user's environment, past srun's check.
    const Options options = parse_options(request.options);
    if (options.off || step_id(spank) == "extern") return;
    supervisor_.emplace(assignment_for(spank, options.applied_to(load_settings(request.settings_file))),
                        options, job_identity(spank),
                        [this](const std::string& problem) { return complain(problem); });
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
  const Environment environment(item<char**>(spank, S_JOB_ENV));
  for (const auto& [name, value] :
       supervisor_ ? supervisor_->prepare_task(environment) : without_injection(environment)) {
    value.empty() ? spank_unsetenv(spank, name.c_str()) : spank_setenv(spank, name.c_str(), value.c_str(), 1);
  }
}

void InStepd::on_task_exit(spank_t spank) {
  if (!supervisor_) return;
  supervisor_->add_exit(item<uint32_t>(spank, S_TASK_GLOBAL_ID), item<int>(spank, S_TASK_EXIT_STATUS));
  if (supervisor_->exit_count() == local_tasks_) finish();
}

void InStepd::finish() {
  if (supervisor_ && supervisor_->task_count() > 0) supervisor_->finish();
  supervisor_.reset();
}

}  // namespace jobwake
