#include "analyzer/unasked/job_mail.hpp"

#include <fmt/format.h>
#include <thread>

#include "analyzer/format/amounts.hpp"
#include "analyzer/report/step_summary.hpp"
#include "analyzer/unasked/job_verdict.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_whole(const FoundJob& job) {
  const auto has_ended = [](const Run& run) {
    return std::ranges::none_of(run.files, &NodeRecording::unfinished);
  };
  return has_ended(job.run) && std::ranges::all_of(job.array_tasks, has_ended);
}

std::optional<FoundJob> find_if_there(const JobRequest& request, uid_t owner) {
  try {
    FoundJob job = find_job(request);
    return job.run.files.front().owner == owner ? std::optional(std::move(job)) : std::nullopt;
  } catch (const NoRecording&) {
    return std::nullopt;
  }
}

std::optional<FoundJob> await_recordings(const JobRequest& request, uid_t owner, bool may_still_run) {
  // A job that has run for long has a checkpoint, and one that has not ends quickly.
  constexpr Duration patience_for_first_file = 6s;
  constexpr Duration patience_for_all = 40s;
  const Instant start = Clock::now();
  for (Duration pause = 500ms;; pause = std::min<Duration>(2 * pause, 4s)) {
    std::this_thread::sleep_for(may_still_run ? pause : 0s);
    std::optional<FoundJob> job = find_if_there(request, owner);
    if (!may_still_run || (job && is_whole(*job)) ||
        Clock::now() - start > (job ? patience_for_all : patience_for_first_file))
      return job;
  }
}

std::string findings_text(const Report& report) {
  constexpr size_t most_losses = 3;
  std::string text;
  size_t count = 0;
  for (const Finding& finding : report.findings) {
    if (finding.stake == Stake::none || (finding.stake != Stake::request && ++count > most_losses)) continue;
    text += fmt::format("\n{}\nNext: {}\n", printable(finding.summary), printable(finding.next_step));
  }
  return text;
}

}  // namespace

std::string mail_text(const JobRequest& request, uid_t owner, bool may_still_run) {
  const std::optional<FoundJob> job = await_recordings(request, owner, may_still_run);
  if (!job) return "";
  const Report report = make_report({request}, *job, {});
  const bool leads_with_cause = has_failed(report) && report.diagnosis && report.task_groups.empty();
  std::string text = leads_with_cause
                         ? join(report.diagnosis->headline, "\n") + "\nNext: " + report.diagnosis->next_step
                         : std::string(trim(report.job_sentence + "\n" + report.why));
  text += "\n";
  if (const std::optional<double> efficiency = report.account.efficiency())
    text += fmt::format("\nEfficiency: {}. {}\n", percent_text(*efficiency, 0), report.account_sentence);
  text += findings_text(report);
  const std::string operands = operands_for(report.profile.job.job, request.choice.store_path());
  if (has_failed(report)) text += "\nFor the stacks, run: jobwake diagnose " + operands;
  return text + "\nFor the report, run: jobwake report " + operands + "\n";
}

}  // namespace jobwake
