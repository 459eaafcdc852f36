// The plugin on a compute node, inside slurmstepd and usually as root. It opens no file but the site's
// settings and slurmd's log.
#pragma once

#include <slurm/spank.h>

#include "spank_plugin/launch/supervisor.hpp"
#include "spank_plugin/slurm/request.hpp"
#include "spank_plugin/slurm/stepd_log.hpp"

namespace jobwake {

class InStepd {
 public:
  InStepd(spank_t spank, const Request& request);

  /// Slurm holds all tasks until the last of these calls has returned.
  void on_task_forked(spank_t spank);
  /// In the task, as the user, just before its exec.
  void prepare_task(spank_t spank) const;
  /// srun waits for these calls, so the last one publishes.
  void on_task_exit(spank_t spank);
  /// For a step whose tasks did not all start.
  void finish();

 private:
  bool complain(const std::string& problem) const;
  TaskExit exit_of(uint32_t task, int wait_status);

  uint32_t local_tasks_;
  std::optional<StepdLog> log_;  ///< On the step's first node.
  bool has_held_back_ = false;
  bool speaks_for_step_;
  std::string setup_problem_;
  std::optional<Supervisor> supervisor_;
};

}  // namespace jobwake
