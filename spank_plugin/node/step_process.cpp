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

/// A process is the step's if it or an ancestor has the step's board, as its launcher has. The mappings of
/// slurmstepd are closed to users, so its pid must do; Slurm has just let this process into the job.
bool descends_from_step(pid_t pid, const SharedBoard& shared) {
  for (pid_t each = pid; each > 0; each = parent_of(each)) {
    const bool is_stepd = shared->job_id != 0 && each == shared->launcher_pid;
    if (is_stepd || has_attached(each, shared)) return each != pid || each != shared->launcher_pid;
  }
  return false;
}

}  // namespace

void check_process_of_step(pid_t pid, const std::string& step) {
  std::vector<SharedBoard> boards = SharedBoard::attach_all();
  std::erase_if(boards, [&](const SharedBoard& shared) {
    return text_of(shared->job) != step || shared.owner() != ::geteuid();
  });
  if (boards.empty())
    fail("job {} is not running on {}; `jobwake diagnose` shows where it last stood", step, host_name());
  const auto has_it = [&](const SharedBoard& shared) { return descends_from_step(pid, shared); };
  if (pid == ::getpid() || !is_callers(pid) || std::ranges::none_of(boards, has_it))
    fail("pid {} is no longer a process of job {}; try again after the job's next checkpoint", pid, step);
}

}  // namespace jobwake
