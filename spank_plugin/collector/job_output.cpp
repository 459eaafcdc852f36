#include "spank_plugin/collector/job_output.hpp"

#include <sys/wait.h>

#include <algorithm>

#include "lib/causes/surroundings.hpp"
#include "lib/sys/in_time.hpp"
#include "lib/sys/secrets.hpp"

namespace jobwake {
namespace {

std::string read_tail(const std::string& path, uint64_t start_bytes) {
  constexpr Duration patience = 1s;
  const auto read = [=] {
    const OpenFile file = open_regular(path);
    const auto size = static_cast<uint64_t>(file.status.st_size);
    const uint64_t own_bytes = size < start_bytes ? size : size - start_bytes;
    const uint64_t kept_bytes = std::min<uint64_t>(own_bytes, max_error_bytes);
    std::string tail = read_part(file.fd, size - kept_bytes, kept_bytes, path);
    // A line whose start is gone may have the value of a secret without its name.
    if (kept_bytes < own_bytes) tail.erase(0, tail.find('\n'));
    return mask_secrets(tail);
  };
  try {
    return in_time(Clock::now() + patience, read).value_or("");
  } catch (const std::runtime_error&) {
    return "";
  }
}

/// Slurm's task exits with the errno of its exec, and that of `jobwake run` as a shell does.
bool may_be_failed_exec(const Recording& recording, const TaskExit& exit) {
  constexpr int codes[] = {ENOENT, EACCES, 126, 127};
  const auto task = std::ranges::find(recording.tasks, exit.task, &Task::id);
  return task != recording.tasks.end() && task->never_seen && WIFEXITED(exit.wait_status) &&
         std::ranges::count(codes, WEXITSTATUS(exit.wait_status)) > 0;
}

std::vector<Circumstance> examine_command(const Assignment& assignment, const TaskExit& exit) {
  if (assignment.step.command.empty()) return {};
  const std::string& program = assignment.step.command.front();
  if (program.find('/') != std::string::npos) return examine_program(program, assignment.working_directory);
  // srun and execvp have looked along PATH.
  const int code = WEXITSTATUS(exit.wait_status);
  if (code != ENOENT && code != 127) return {};
  return {{Circumstance::Kind::missing_program, program}};
}

}  // namespace

std::optional<JobOutput> read_job_output(const Assignment& assignment, const Recording& recording) {
  const auto failed =
      std::ranges::find_if(recording.exits, [](const TaskExit& exit) { return exit.wait_status != 0; });
  const bool has_failed_task = failed != recording.exits.end();
  JobOutput output{mask_secrets(assignment.output_file)};
  if (assignment.output_start_bytes && !assignment.settings.withholds_words &&
      (has_failed_task || !recording.failures.empty()))
    output.tail = read_tail(assignment.output_file, *assignment.output_start_bytes);
  if (has_failed_task && may_be_failed_exec(recording, *failed))
    output.circumstances = examine_command(assignment, *failed);
  if (output.path.empty() && output.circumstances.empty()) return std::nullopt;
  return output;
}

}  // namespace jobwake
