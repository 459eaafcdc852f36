#include "analyzer/diagnose/slurm_word.hpp"

#include <algorithm>

#include "analyzer/diagnose/step_end.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

uint64_t end_unix_s(const NodeRecording& file) {
  return (file.step.started_unix_us + last_time_us(file)) / 1'000'000;
}

std::optional<uint64_t> time_limit_unix_s(const Step& step) {
  return parse_number<uint64_t>(variable_of(step, "SLURM_JOB_END_TIME"));
}

/// A node that has asked early may still have been told that the job runs.
JobState recorded_state(const Files& files) {
  JobState recorded;
  for (const NodeRecording* file : files) {
    if (file->slurm_state == JobState::unknown) continue;
    recorded = file->slurm_state;
    if (recorded != JobState::running) break;
  }
  return recorded;
}

}  // namespace

bool is_account_of(const SlurmAccount& account, const Run& run) {
  return account.started_unix_s != 0 && std::ranges::any_of(run.files, [&](const NodeRecording& file) {
           const uint64_t started_s = file.step.started_unix_us / 1'000'000;
           return file.owner == account.user && started_s + clock_slack_s >= account.started_unix_s &&
                  (account.ended_unix_s == 0 || started_s <= account.ended_unix_s + clock_slack_s);
         });
}

Verdict verdict_of_teardown(const JobState& state) {
  switch (state.code()) {
    case JobState::timeout:
    case JobState::deadline: return Verdict::timeout;
    case JobState::node_fail:
    case JobState::boot_fail: return Verdict::node_failure;
    case JobState::out_of_memory: return Verdict::out_of_memory;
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
  constexpr uint64_t limit_slack_s = 5;
  if (const auto limit_s = time_limit_unix_s(any.step))
    return end_unix_s(any) + limit_slack_s >= *limit_s ? JobState::timeout : JobState::cancelled;
  return is_recorded || account ? JobState::cancelled : JobState::unknown;
}

}  // namespace jobwake
