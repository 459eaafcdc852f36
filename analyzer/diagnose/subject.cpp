#include "analyzer/diagnose/subject.hpp"

#include <set>

#include "analyzer/diagnose/step_end.hpp"

namespace jobwake {
namespace {

constexpr uint64_t together_us = 5'000'000;

bool went_wrong(const StepOutline& step) { return step.ending.state != Ending::State::completed; }
uint64_t end_unix_us(const StepOutline& step) { return step.started_unix_us + step.elapsed_us; }

/// A script that handles the SIGTERM, or holds much memory, outlives the steps that were ended with it.
uint64_t beginning_of_end_unix_us(const Run& run, const StepOutline& script) {
  uint64_t elapsed_us = script.elapsed_us;
  for (const NodeRecording& file : run.files) {
    if (file.step.id != script.id) continue;
    if (ends_by_sigterm(file)) elapsed_us = std::min(elapsed_us, file.progress.terminated_us);
    for (const TaskExit& exit : file.exits) elapsed_us = std::min(elapsed_us, file.death_us(exit));
  }
  return script.started_unix_us + elapsed_us;
}

const StepOutline* chosen_step(const Run& run, const JobOutline& job, bool ended_by_slurm) {
  std::set<std::string> unfinished;
  std::set<std::string> with_failed_rank;
  for (const NodeRecording& file : run.files) {
    if (file.unfinished()) unfinished.insert(file.step.id);
    if (has_failed_launched_rank(file)) with_failed_rank.insert(file.step.id);
  }
  const StepOutline* script = nullptr;
  const StepOutline* first_wrong = nullptr;
  const StepOutline* last_wrong = nullptr;
  const StepOutline* last_open = nullptr;
  const StepOutline* last = nullptr;
  for (const StepOutline& step : job.steps) {
    (step.is_script() ? script : last) = &step;
    if (step.is_script() || !(went_wrong(step) || with_failed_rank.contains(step.id))) continue;
    if (!first_wrong) first_wrong = &step;
    if (!last_wrong || end_unix_us(step) > end_unix_us(*last_wrong)) last_wrong = &step;
    if (unfinished.contains(step.id)) last_open = &step;
  }
  if (last_open) return last_open;
  const bool script_cut_short =
      script && (unfinished.contains(script->id) || is_teardown_signal(script->ending.signal));
  if (script_cut_short) {
    const bool ended_with_it =
        last_wrong && end_unix_us(*last_wrong) + together_us >= beginning_of_end_unix_us(run, *script);
    return ended_with_it ? last_wrong : script;
  }
  if (first_wrong) return ended_by_slurm ? last_wrong : first_wrong;
  return script && (went_wrong(*script) || !last) ? script : last;
}

}  // namespace

Subject choose_subject(const Run& run, const JobOutline& job, bool ended_by_slurm) {
  Subject subject{chosen_step(run, job, ended_by_slurm)};
  // mpirun starts its daemons as a step, which may end well whatever becomes of the ranks; its own status is
  // the script's.
  const StepOutline* script = nullptr;
  const StepOutline* daemons = nullptr;
  for (const StepOutline& step : job.steps) {
    if (step.is_script()) script = &step;
    if (!step.is_script() && step.has_launched_ranks) daemons = &step;
  }
  const bool ended_together =
      script && daemons && end_unix_us(*daemons) + together_us >= beginning_of_end_unix_us(run, *script);
  if (subject.step == script && ended_together) subject.step = daemons;
  subject.by_launcher = subject.step->has_launched_ranks;
  const bool with_script =
      subject.step == daemons && script && (ended_together || script->has_launched_ranks);
  for (const NodeRecording& file : run.files) {
    if (file.step.id == subject.step->id || (with_script && file.step.id == script->id))
      subject.files.push_back(&file);
  }
  return subject;
}

}  // namespace jobwake
