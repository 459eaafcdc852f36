#include "analyzer/account/ending/inquiry.hpp"

#include <algorithm>
#include <set>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/running_jobs.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {
namespace {

constexpr Duration patience_for_slurm = 3s;

/// Empty if Slurm speaks of another job with the same id, or of another run after a requeue.
std::optional<uint64_t> distance_s(const SlurmAccount& account, const Run& run) {
  const NodeRecording& first = run.files.front();
  const bool was_requeued = std::ranges::any_of(
      run.files, [](const NodeRecording& file) { return file.slurm_state == JobState::requeued; });
  if (!account.is_of(first.step.job) || account.user != first.owner || account.started_unix_s == 0 ||
      (was_requeued && account.state != JobState::requeued && account.state != JobState::preempted))
    return std::nullopt;
  const uint64_t started_s = first.step.started_unix_us / 1'000'000;
  const uint64_t ended_s = account.ended_unix_s == 0 ? UINT64_MAX : account.ended_unix_s;
  const uint64_t distance = std::max(elapsed(started_s, account.started_unix_s), elapsed(ended_s, started_s));
  return distance <= clock_slack_s ? std::optional(distance) : std::nullopt;
}

const SlurmAccount* nearest_to(const Run& run, const SlurmAnswer& answer) {
  const SlurmAccount* nearest = nullptr;
  uint64_t least_s = UINT64_MAX;
  for (const SlurmAccount& account : answer.accounts) {
    const std::optional<uint64_t> distance = distance_s(account, run);
    if (!distance || *distance > least_s) continue;
    nearest = &account;
    least_s = *distance;
  }
  return nearest;
}

/// The accounting has the steps' states and the earlier runs too, but may be behind.
std::optional<SlurmAccount> combined(const SlurmAccount* current, const SlurmAccount* booked) {
  if (!booked) return current ? std::optional(*current) : std::nullopt;
  const bool knows_better =
      !current || (current->state == JobState::completing && !booked->state.is_active());
  SlurmAccount account = knows_better ? *booked : *current;
  account.step_states = booked->step_states;
  return account;
}

bool tells_its_own_end(const Run& run) {
  const auto is_script = [](const NodeRecording& file) { return file.step.id == "batch"; };
  const auto is_in_doubt = [](const NodeRecording& file) {
    return file.unfinished() || file.progress.terminated_us != 0 || file.slurm_state != JobState::unknown ||
           std::ranges::any_of(file.exits, [](const TaskExit& exit) { return exit.wait_status != 0; });
  };
  return std::ranges::any_of(run.files, is_script) && std::ranges::none_of(run.files, is_in_doubt);
}

}  // namespace

Inquiry::Inquiry(const std::vector<std::string>& jobs) {
  if (jobs.empty()) return;
  controller_ = ask_squeue(jobs, Clock::now() + patience_for_slurm);
  const bool all_run = std::ranges::all_of(jobs, [&](const std::string& job) {
    const SlurmAccount* account = controller_.of(job);
    return account && account->state == JobState::running;
  });
  if (!all_run) accounting_ = ask_sacct(jobs, Clock::now() + patience_for_slurm);
}

std::optional<SlurmAccount> Inquiry::latest_of(const std::string& job) const {
  return combined(controller_.of(job), accounting_.of(job));
}

std::optional<SlurmAccount> Inquiry::account_of(const Run& run) const {
  const SlurmAccount* current = nearest_to(run, controller_);
  const SlurmAccount* booked = nearest_to(run, accounting_);
  const bool is_of_later_run = current && booked && current->started_unix_s > booked->started_unix_s;
  return combined(is_of_later_run ? nullptr : current, booked);
}

void Inquiry::add_to(Evidence& evidence) const {
  // slurmctld knows only the latest run under an id, and a run that is known to be over is an earlier one.
  evidence.account =
      evidence.over ? combined(nullptr, nearest_to(evidence.run, accounting_)) : account_of(evidence.run);
  if (evidence.account && !evidence.over) {
    evidence.over = !evidence.account->state.is_active_or_completing();
  } else {
    evidence.over |= controller_.answered;
  }
}

std::optional<std::string> slurms_name_of(const Run& run) {
  // A recording can claim any name.
  const Step& step = run.files.front().step;
  const std::optional<JobName> name = parse_job_name(step.job);
  const bool is_slurms = name && name->job == step.job && step.job != "last" && !step.job.starts_with("run-");
  return is_slurms ? std::optional(step.job) : std::nullopt;
}

void inquire_where_needed(std::span<Evidence> all) {
  std::vector<Evidence*> open;
  std::set<std::string> jobs;
  for (Evidence& evidence : all) {
    const NodeRecording& first = evidence.run.files.front();
    if (const std::optional<std::string> name = slurms_name_of(evidence.run)) {
      if (tells_its_own_end(evidence.run)) continue;
      open.push_back(&evidence);
      // One word for all tasks of an array keeps the command short.
      jobs.insert(leading_id(*name));
    } else if (first.unfinished() && first.step.node == host_name()) {
      evidence.over |= !launcher_lives(first.step.job);
    }
  }
  const Inquiry inquiry({jobs.begin(), jobs.end()});
  for (Evidence* evidence : open) inquiry.add_to(*evidence);
}

}  // namespace jobwake
