// The plugin inside srun, as the user.
#pragma once

#include <slurm/spank.h>
#include <sys/types.h>

#include "spank_plugin/slurm/request.hpp"

namespace jobwake {

/// Before srun gathers the variables of its step.
void tell_nodes_of_output();

class InLauncher {
 public:
  /// Once the step has its id, which srun's last callback can no longer ask for.
  InLauncher(spank_t spank, Request request);

  void print_closing_lines() const;

 private:
  Request request_;
  std::string step_;
  pid_t srun_;
};

}  // namespace jobwake
