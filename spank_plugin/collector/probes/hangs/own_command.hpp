// How a helper, which has no variables of its own, runs the jobwake command and those of Slurm.
#pragma once

#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

inline Words jobwake_command(const Assignment& assignment, const std::filesystem::path& store,
                             const Words& arguments) {
  return Words{Installation::of_this_code().command()} + arguments +
         Words{"--store", store, "--config", assignment.settings_file};
}

inline Words variables_of(const Assignment& assignment) {
  Words variables{"PATH=" + assignment.search_path, "HOME=" + assignment.home,
                  "XDG_STATE_HOME=" + assignment.xdg_state_home};
  if (!assignment.slurm_conf.empty()) variables.push_back("SLURM_CONF=" + assignment.slurm_conf);
  return variables;
}

}  // namespace jobwake
