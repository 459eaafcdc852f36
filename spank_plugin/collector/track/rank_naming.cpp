#include "spank_plugin/collector/track/rank_naming.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

void name_rank(LiveProcess& process, std::string_view variables, const ProcessTable& table,
               Recorder& recorder) {
  const Process& record = recorder.process(process.id);
  if (recorder.step().heterogeneous && record.parent == 0 && !record.launched) {
    const auto id = parse_number<uint32_t>(field_text(variables, "SLURM_PROCID="));
    if (id && *id > record.task && process.exec_count <= 1) recorder.set_task_offset(*id - record.task);
  }
  const std::optional<LaunchedRank> given = launched_rank_in(variables);
  // The step may have inherited the variables from a rank that ran srun.
  if (!given || given == launched_rank_in(join(recorder.step().environment, "\n"))) return;
  if (record.launched && record.rank == given->rank) return;

  process.is_launched_rank = true;
  recorder.set_launched_rank(process.id, given->rank, given->count);
  for (const auto& thread : table.threads()) {
    if (thread->process.get() == &process) thread->log.set_rank(given->rank);
  }
}

/// The workers, fork server and resource tracker of Python's multiprocessing, and of joblib's loky.
bool is_helper_command(std::string_view arguments) {
  return contains_any(arguments,
                      {"from multiprocessing.forkserver import", "from multiprocessing.spawn import",
                       "from multiprocessing.resource_tracker import", "loky.backend."});
}

}  // namespace

void name_new_ranks(const ProcessTable& table, Recorder& recorder) {
  for (const auto& thread : table.threads()) {
    LiveProcess& process = *thread->process;
    if (thread->ended || process.program_unnamed || process.rank_read_at_exec == process.exec_count) continue;
    // The kernel maps a program before it shows the arguments and variables, and then shows both at once.
    const std::string arguments = read_if_there(fmt::format("/proc/{}/cmdline", process.pid));
    if (arguments.empty()) continue;
    process.rank_read_at_exec = process.exec_count;
    if (process.exec_count > 0 && is_helper_command(arguments))
      recorder.change_process(process.id).is_helper = true;
    name_rank(process, read_variables(process.pid), table, recorder);
  }
}

}  // namespace jobwake
