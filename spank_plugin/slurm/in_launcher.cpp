#include "spank_plugin/slurm/in_launcher.hpp"

#include <cstdio>

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "spank_plugin/launch/closing_lines.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {

InLauncher::InLauncher(spank_t spank, Request request)
    : request_(std::move(request)),
      step_(std::to_string(item<uint32_t>(spank, S_JOB_ID)) + "." + step_id(spank)),
      srun_(::getpid()) {}

void InLauncher::print_closing_lines() const {
  // srun's forks inherit its exit handlers.
  if (::getpid() != srun_ || parse_options(request_.options).off) return;
  std::string store;
  try {
    store = store_of_caller(load_settings(request_.settings_file));
  } catch (const std::runtime_error&) {
    return;  // The first node has said what is wrong with the settings.
  }
  std::fputs(closing_lines(step_, store, request_.settings_file).c_str(), stderr);
}

}  // namespace jobwake
