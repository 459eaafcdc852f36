#include "spank_plugin/slurm/in_launcher.hpp"

#include <cstdlib>

#include "config/options.hpp"
#include "config/settings_file.hpp"
#include "config/store_location.hpp"
#include "lib/sys/standard_streams.hpp"
#include "spank_plugin/launch/closing_lines.hpp"
#include "spank_plugin/slurm/job_label.hpp"
#include "spank_plugin/slurm/step_items.hpp"

namespace jobwake {

namespace {

/// srun's last callback runs in an exit handler that was registered before this one, and so runs after it.
int exit_status = 0;
void note_exit_status(int status, void* /*unused*/) { exit_status = status; }

}  // namespace

void tell_nodes_of_output() {
  if (const std::optional<ErrorFile> file = own_error_file())
    ::setenv(output_file_variable, file->path.c_str(), 1);
}

InLauncher::InLauncher(spank_t spank, Request request)
    : request_(std::move(request)),
      step_(job_label(spank, Environment(environ)) + "." + step_id(spank)),
      srun_(::getpid()) {
  ::on_exit(note_exit_status, nullptr);
}

void InLauncher::print_closing_lines() const {
  // srun's forks inherit its exit handlers.
  if (::getpid() != srun_ || (request_.options ? parse_options(*request_.options).off : exit_status == 0))
    return;
  const char* concluded_job = std::getenv(verdict_variable);
  if (exit_status == 0 && concluded_job && step_.starts_with(std::string(concluded_job) + ".")) return;
  reserve_standard_descriptors();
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
  write_to_stderr(summary.value_or(request_.options ? report_hint(step_, store) : ""));
}

}  // namespace jobwake
