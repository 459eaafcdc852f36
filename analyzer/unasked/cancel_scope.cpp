#include "analyzer/unasked/cancel_scope.hpp"

#include <algorithm>

#include "lib/slurm/query.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Scope = HangAnswer::Scope;

constexpr Duration patience_for_squeue = 20s;

std::optional<std::vector<Words>> ask_squeue_for(const Words& options, size_t columns) {
  const SlurmOutput output =
      query_slurm(Words{"squeue", "--noheader"} + options, Clock::now() + patience_for_squeue);
  return output.text ? std::optional(rows_of(*output.text, columns)) : std::nullopt;
}

/// It has a script, or srun has made it for this step's program. salloc's command is another, or none.
bool runs_unattended(const Step& step) {
  const auto rows = ask_squeue_for({"--jobs=" + step.job, "--Format=State:|,BatchFlag:|,Command:"}, 3);
  if (!rows || rows->size() != 1) return false;
  const Words& job = rows->front();
  const std::string program = job[2].substr(0, job[2].find(' '));
  const bool is_of_srun = !step.command.empty() && base_name(program) == base_name(step.command.front());
  return job[0] == "RUNNING" && (job[1] != "0" || is_of_srun);
}

/// Without the script's, and those by which jobwake asks the nodes.
std::optional<Words> other_steps(const Step& step) {
  const auto rows = ask_squeue_for({"--steps", "--jobs=" + step.job, "--format=%i|%j"}, 2);
  if (!rows) return std::nullopt;
  Words others;
  for (const Words& row : *rows) {
    const std::string id = row[0].substr(row[0].rfind('.') + 1);
    if (id != step.id && id != "batch" && id != "extern" && row[1] != "jobwake") others.push_back(id);
  }
  return others;
}

/// Beside its srun. A monitor or a tee takes far less of a CPU.
bool script_computes(const Evidence& job, const Diagnosis& diagnosis) {
  const auto script =
      std::ranges::find_if(job.run.files, [](const NodeRecording& file) { return file.step.id == "batch"; });
  if (script == job.run.files.end()) return false;
  const uint64_t hang_began_us =
      elapsed(diagnosis.hang.value().duration_us, script->progress.recorded_until_us);
  return std::ranges::any_of(script->read(Detail::core).recording.threads, [&](const Thread& thread) {
    const bool has_worked =
        !thread.standings.empty() && thread.standings.back().worked_us > hang_began_us + 1'000'000;
    return !thread.ended && has_worked && 10 * thread.times.running_us > thread.times.wall_us();
  });
}

}  // namespace

bool is_beyond_doubt(const Diagnosis& diagnosis) {
  const auto has_stopped = [](const ThreadGroup& group) {
    return group.states[static_cast<size_t>(ThreadState::stopped)] > 0;
  };
  const bool is_untouched = std::ranges::none_of(diagnosis.classes, [&](const RankClass& each) {
    return each.status == RankStatus::held || each.status == RankStatus::silent ||
           has_stopped(each.first_threads) || std::ranges::any_of(each.other_threads, has_stopped) ||
           std::ranges::any_of(each.children, has_stopped);
  });
  return diagnosis.hang && !diagnosis.hang->suspected && diagnosis.is_fresh &&
         diagnosis.silent_nodes.empty() && diagnosis.ranks_recorded >= diagnosis.ranks_expected &&
         is_untouched;
}

Scope scope_of_cancel(const Diagnosis& diagnosis, const Evidence& job, const Step& step) {
  if (!is_beyond_doubt(diagnosis)) return Scope::nothing;
  if (step.job_id == 0) return Scope::job;
  const std::optional<Words> others = runs_unattended(step) ? other_steps(step) : std::nullopt;
  if (!others || std::ranges::count(*others, "interactive") > 0) return Scope::nothing;
  if (step.id == "batch") return others->empty() ? Scope::job : Scope::nothing;
  return others->empty() && !script_computes(job, diagnosis) ? Scope::job : Scope::step;
}

}  // namespace jobwake
