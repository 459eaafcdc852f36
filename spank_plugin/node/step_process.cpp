#include "spank_plugin/node/step_process.hpp"

#include <algorithm>

#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/process.hpp"
#include "spank_plugin/board/shared_board.hpp"

namespace jobwake {
namespace {

std::string process_file(pid_t pid, std::string_view name) {
  return read_if_there(fmt::format("/proc/{}/{}", pid, name));
}

pid_t parent_of(pid_t pid) { return static_cast<pid_t>(field_number(process_file(pid, "status"), "PPid:")); }

bool is_callers(pid_t pid) {
  const std::string status = process_file(pid, "status");
  const auto users = split(field_text(status, "Uid:"), '\t');
  return !users.empty() && parse_number<uid_t>(users.front()) == ::geteuid();
}

/// The kernel gives a segment's id as the inode of its mapping.
bool has_attached(pid_t pid, const SharedBoard& shared) {
  constexpr size_t inode_column = 4;
  const std::string maps = process_file(pid, "maps");
  return std::ranges::any_of(split(maps, '\n'), [&](std::string_view line) {
    const auto columns = split(line, ' ');
    return columns.size() > inode_column + 1 && columns[inode_column + 1].starts_with("/SYSV") &&
           parse_number<int>(columns[inode_column]) == shared.id();
  });
}

/// The mappings of slurmstepd are closed to users, so its pid must do; Slurm has just let this process into
/// the job.
bool belongs_to_board(pid_t pid, const SharedBoard& shared) {
  return has_attached(pid, shared) || (shared->job_id != 0 && parent_of(pid) == shared->launcher_pid);
}

/// For a step without the rank library, which has no board. Under Slurm, this process is in the same job.
bool bears_jobs_name(pid_t pid, const std::string& step) {
  if (step.starts_with("run-")) {
    const pid_t parent = parent_of(pid);
    return step == fmt::format("run-{}", parent) && trim(process_file(parent, "comm")) == "jobwake-run";
  }
  const std::string variables = process_file(pid, "environ");
  const std::string wanted = "SLURM_JOB_ID=" + environment_value("SLURM_JOB_ID");
  return std::ranges::count(split(variables, '\0'), wanted) > 0;
}

/// By its own signs, or by an ancestor's.
bool is_of_step(pid_t pid, const std::string& step) {
  std::vector<SharedBoard> boards = SharedBoard::attach_all();
  std::erase_if(boards, [&](const SharedBoard& shared) {
    return text_of(shared->job) != step || shared.owner() != ::geteuid();
  });
  for (pid_t each = pid; each > 0; each = parent_of(each)) {
    const auto has_it = [&](const SharedBoard& shared) { return belongs_to_board(each, shared); };
    if (boards.empty() ? bears_jobs_name(each, step) : std::ranges::any_of(boards, has_it)) return true;
  }
  return false;
}

}  // namespace

void check_process_of_step(pid_t pid, const std::string& step) {
  if (pid != ::getpid() && is_callers(pid) && is_of_step(pid, step)) return;
  fail("pid {} on {} is no longer a process of job {}; `jobwake diagnose` shows whether the job still runs",
       pid, host_name(), step);
}

bool has_collector_without_board() {
  // The kernel keeps 15 characters of a name.
  const auto is_callers_collector = [](const std::string& name) {
    const pid_t pid = parse_number<pid_t>(name).value_or(0);
    if (trim(process_file(pid, "comm")) != "jobwake-collect") return false;
    const bool has_ended = field_text(process_file(pid, "status"), "State:").starts_with('Z');
    return !has_ended && is_callers(pid);
  };
  const auto is_in_use = [](const SharedBoard& shared) {
    return shared.owner() == ::geteuid() && shared->state != board::State::off;
  };
  return std::ranges::count_if(list_directory("/proc"), is_callers_collector) >
         std::ranges::count_if(SharedBoard::attach_all(), is_in_use);
}

}  // namespace jobwake
