#include "spank_plugin/slurm/in_launcher.hpp"

#include <cstdio>

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "lib/sys/text.hpp"
#include "spank_plugin/launch/closing_lines.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {

namespace {

/// The plain id of an array's last task would name the whole array.
std::string job_of_launch(spank_t spank) {
  const std::string id = std::to_string(item<uint32_t>(spank, S_JOB_ID));
  const std::string index = environment_value("SLURM_ARRAY_TASK_ID");
  return !index.empty() && environment_value("SLURM_ARRAY_JOB_ID") == id ? id + "_" + index : id;
}

/// srun's last callback runs in an exit handler that was registered before this one, and so runs after it.
int exit_status = 0;
void note_exit_status(int status, void* /*unused*/) { exit_status = status; }

}  // namespace

InLauncher::InLauncher(spank_t spank, Request request)
    : request_(std::move(request)), step_(job_of_launch(spank) + "." + step_id(spank)), srun_(::getpid()) {
  ::on_exit(note_exit_status, nullptr);
}

void InLauncher::print_closing_lines() const {
  // srun's forks inherit its exit handlers.
  if (::getpid() != srun_ || (request_.options ? parse_options(*request_.options).off : exit_status == 0))
    return;
  std::string store;
  try {
    const Settings settings = load_settings(request_.settings_file);
    const Policy& policy = settings.policy;
    if (!policy.enabled || (!request_.options && policy.partitions.empty() && policy.accounts.empty()))
      return;
    store = store_of_caller(settings);
  } catch (const std::runtime_error&) {
    return;  // The first node has said what is wrong with the settings.
  }
  const std::optional<std::string> summary = closing_lines(step_, store, request_.settings_file);
  std::fputs(summary.value_or(request_.options ? report_hint(step_, store) : "").c_str(), stderr);
}

}  // namespace jobwake
