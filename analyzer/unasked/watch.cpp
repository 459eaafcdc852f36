#include "analyzer/unasked/watch.hpp"

#include <unistd.h>

#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/diagnose/diagnose_job.hpp"
#include "analyzer/unasked/cancel_scope.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// mpirun has some ranks in its script, and the others in the step of its daemons.
bool is_of_daemons(const Step& step) {
  return !step.command.empty() &&
         starts_with_any(base_name(step.command.front()), {"orted", "prted", "hydra_"});
}

HangAnswer answer_of(const Diagnosis& diagnosis, bool has_asked_slurm) {
  if (!diagnosis.hang || !diagnosis.still_running) return {.has_asked_slurm = has_asked_slurm};
  HangAnswer answer{.has_asked_slurm = has_asked_slurm,
                    .is_hung = true,
                    .is_convincing = !diagnosis.hang->suspected || diagnosis.cause.has_value(),
                    .duration_us = diagnosis.hang->duration_us,
                    .lines = diagnosis.headline};
  answer.lines.push_back("Next: " + diagnosis.next_step);
  return answer;
}

}  // namespace

HangAnswer watch_step(const StoreChoice& choice, const fs::path& spool_file, bool may_cancel) {
  const std::chrono::seconds hang_time(choice.settings().hang_seconds);
  const NodeRecording own = fresh_node_recording(
      read_all(open_regular(spool_file).fd, max_recording_bytes, spool_file), "", ::geteuid());
  const Step& step = own.step;
  Evidence evidence{.run = {{own}}, .whole_job = step.id == "batch"};
  const Diagnosis local = diagnose(evidence, {.hang_time = hang_time, .read_dwarf = false});
  if (!local.hang) return {};
  const bool has_all_ranks =
      step.node_count == 1 && local.ranks_recorded >= local.ranks_expected && !is_of_daemons(step);
  if (has_all_ranks && !(may_cancel && !local.hang->suspected))
    return answer_of(diagnose(evidence, {hang_time}), false);

  add_present_state(step.job, false, patience_before_blaming_a_node, evidence);
  Evidence of_step = evidence;
  of_step.whole_job = is_of_daemons(step) || step.id == "batch";
  std::erase_if(of_step.run.files, [&](const NodeRecording& file) {
    return file.step.id != step.id && !(is_of_daemons(step) && file.step.id == "batch");
  });
  const Diagnosis diagnosis = diagnose(of_step, {hang_time});
  HangAnswer answer = answer_of(diagnosis, true);
  if (may_cancel && answer.is_hung) answer.may_cancel = scope_of_cancel(diagnosis, evidence, step);
  return answer;
}

}  // namespace jobwake
