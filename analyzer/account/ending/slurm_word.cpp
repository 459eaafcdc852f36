#include "analyzer/account/ending/slurm_word.hpp"

#include <algorithm>

#include "analyzer/account/ending/rank_ends.hpp"

namespace jobwake {
namespace {

uint64_t end_unix_s(const NodeRecording& file) {
  return (file.step.started_unix_us + last_time_us(file)) / 1'000'000;
}

/// A node that has asked early may still have been told that the job runs.
JobState recorded_state(const Files& files) {
  JobState recorded;
  for (const NodeRecording* file : files) {
    if (file->slurm_state == JobState::unknown ||
        (file->slurm_state == JobState::running && word_of_jobs_end(*file)))
      continue;
    recorded = file->slurm_state;
    if (recorded != JobState::running) break;
  }
  return recorded;
}

}  // namespace

Verdict verdict_of_teardown(const JobState& state) {
  switch (state.code()) {
    case JobState::timeout:
    case JobState::deadline: return Verdict::timeout;
    case JobState::node_fail:
    case JobState::boot_fail: return Verdict::node_failure;
    case JobState::out_of_memory: return Verdict::out_of_memory;
    case JobState::pending:
    case JobState::requeued: return Verdict::requeued;
    case JobState::preempted: return Verdict::preempted;
    default: return Verdict::cancelled;
  }
}

Verdict verdict_of(const SlurmAccount& account) {
  if (account.state.is_active_or_completing()) return Verdict::running;
  if (account.state == JobState::completed) return Verdict::completed;
  if (account.state != JobState::failed) return verdict_of_teardown(account.state);
  return is_crash_signal(account.signal != 0 ? account.signal : account.exit_code - 128) ? Verdict::crash
                                                                                         : Verdict::failed;
}

Verdict verdict_of_job(const JobState& state, Verdict of_steps, bool has_script) {
  if (state == JobState::completed) return Verdict::completed;
  if (state == JobState::requeued) return Verdict::requeued;
  if (state == JobState::out_of_memory) return Verdict::out_of_memory;
  // A step whose rank has failed can linger until the job is ended, and is lost by that failure all the same.
  if (is_failure(of_steps) || of_steps == Verdict::running) return of_steps;
  // Slurm has a job as failed whose only step was cancelled, but nothing in that job has failed.
  if (state == JobState::failed)
    return of_steps == Verdict::cancelled && !has_script ? of_steps : Verdict::failed;
  return state.is_imposed() && state != JobState::completing ? verdict_of_teardown(state) : of_steps;
}

bool was_ended_by_slurm(const Evidence& evidence) {
  // A job that has ended by itself is COMPLETING too, for as long as its epilog runs.
  const JobState state = evidence.account ? evidence.account->state : JobState();
  return (state.is_imposed() && state != JobState::completing) ||
         std::ranges::any_of(evidence.run.files, [](const NodeRecording& file) {
           return file.slurm_state.is_imposed() || file.slurm_state == JobState::pending;
         });
}

JobState state_at_teardown(const Files& files, const std::optional<SlurmAccount>& account) {
  const NodeRecording& any = *files.front();
  if (account && account->step_states.contains(any.step.id)) {
    const JobState& state = account->step_states.at(any.step.id);
    if (state == JobState::timeout || state == JobState::out_of_memory) return state;
  }
  JobState recorded = recorded_state(files);
  const bool is_recorded = recorded != JobState::unknown;
  if (is_recorded && recorded != JobState::completing) return recorded;
  if (account && account->state != JobState::completing) {
    const JobState& state = account->state;
    const bool ended_with_job =
        !state.is_active() && end_unix_s(any) + clock_slack_s >= account->ended_unix_s;
    if (ended_with_job && state.is_imposed()) return state;
    if (!is_recorded)
      return ended_with_job && state == JobState::out_of_memory ? state.code() : JobState::running;
  }
  return is_recorded || account ? JobState::cancelled : JobState::unknown;
}

}  // namespace jobwake
