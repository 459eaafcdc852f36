#include "analyzer/diagnosis/slurm_word.hpp"

#include "analyzer/diagnosis/causes.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

uint64_t end_unix_s(const NodeRecording& file) {
  return (file.step.started_unix_us + last_time_us(file)) / 1'000'000;
}

std::optional<uint64_t> time_limit_unix_s(const Step& step) {
  return parse_number<uint64_t>(variable_of(step, "SLURM_JOB_END_TIME"));
}

}  // namespace

bool is_account_of(const SlurmAccount& account, const Run& run) {
  return account.started_unix_s != 0 &&
         std::any_of(run.files.begin(), run.files.end(), [&](const NodeRecording& file) {
           const uint64_t started_s = file.step.started_unix_us / 1'000'000;
           return file.owner == account.user && started_s + clock_slack_s >= account.started_unix_s &&
                  (account.ended_unix_s == 0 || started_s <= account.ended_unix_s + clock_slack_s);
         });
}

bool is_imposed(const std::string& state) {
  for (const char* each : {"CANCELLED", "COMPLETING", "TIMEOUT", "DEADLINE", "PREEMPTED", "REQUEUED",
                           "NODE_FAIL", "BOOT_FAIL"}) {
    if (state == each) return true;
  }
  return false;
}

Verdict verdict_of_teardown(const std::string& state) {
  if (state == "TIMEOUT" || state == "DEADLINE") return Verdict::timeout;
  if (state == "NODE_FAIL" || state == "BOOT_FAIL") return Verdict::node_failure;
  return state == "OUT_OF_MEMORY" ? Verdict::out_of_memory : Verdict::cancelled;
}

Verdict verdict_of(const SlurmAccount& account) {
  if (account.active() || account.state == "COMPLETING") return Verdict::running;
  if (account.state == "COMPLETED") return Verdict::completed;
  if (account.state != "FAILED") return verdict_of_teardown(account.state);
  return is_crash_signal(account.signal != 0 ? account.signal : account.exit_code - 128) ? Verdict::crash
                                                                                         : Verdict::failed;
}

std::string state_at_teardown(const Files& files, const std::optional<SlurmAccount>& account) {
  const NodeRecording& any = *files.front();
  if (account && account->step_states.contains(any.step.id)) {
    const std::string& state = account->step_states.at(any.step.id);
    if (state == "TIMEOUT" || state == "OUT_OF_MEMORY") return state;
  }
  std::string recorded;
  for (const NodeRecording* file : files) {
    if (recorded.empty() || recorded == "RUNNING")
      recorded = file->slurm_state.empty() ? recorded : file->slurm_state;
  }
  if (!recorded.empty() && recorded != "COMPLETING") return recorded;
  if (account && account->state != "COMPLETING") {
    const bool ended_with_job =
        !account->active() && end_unix_s(any) + clock_slack_s >= account->ended_unix_s;
    if (ended_with_job && is_imposed(account->state)) return account->state;
    if (recorded.empty())
      return ended_with_job && account->state == "OUT_OF_MEMORY" ? account->state : "RUNNING";
  }
  if (const auto limit_s = time_limit_unix_s(any.step))
    return end_unix_s(any) + 5 >= *limit_s ? "TIMEOUT" : "CANCELLED";
  return recorded.empty() && !account ? "" : "CANCELLED";
}

}  // namespace jobwake
