#include "analyzer/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/costs/time_limit.hpp"
#include "analyzer/account/ending/inquiry.hpp"
#include "analyzer/account/read_job.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/diagnose/demise_of.hpp"
#include "analyzer/diagnose/diagnose_job.hpp"
#include "analyzer/diagnose/task_groups.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "analyzer/report/next_step.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

void lead_with_diagnosis(Report& report, const Diagnosis& diagnosis) {
  const bool is_of_array = !report.task_groups.empty();
  if (!diagnosis.failure && diagnosis.why.empty() && !is_failure(diagnosis.verdict)) return;
  report.why = is_of_array ? diagnosis.headline.front() : diagnosis.why;
  report.pointer_to_diagnose =
      "For the stacks, run: jobwake diagnose " +
      printable(shell_word(is_of_array ? diagnosis.job.job : job_title(diagnosis.job)));
  if ((demise_of(diagnosis).has_died || diagnosis.hang) && !is_of_array)
    report.next_step = diagnosis.next_step;
}

}  // namespace

Report report_on(Profile profile, std::vector<Finding> findings) {
  Report report{.job_sentence = job_sentence(profile),
                .time_sentence = time_sentence(profile),
                .account = account_of(profile),
                .parallel_efficiency = parallel_efficiency_of(profile),
                .account_sentence = account_sentence(profile),
                .next_step = next_step_for(profile, findings),
                .coverage_sentences = coverage_sentences(profile)};
  report.profile = std::move(profile);
  report.findings = std::move(findings);
  return report;
}

Report make_report(const ReportRequest& request, const ProfileOptions& options) {
  return make_report(request, find_job(request.job), options);
}

Report make_report(const ReportRequest& request, const FoundJob& job, const ProfileOptions& options) {
  const Settings settings = settings_or_defaults(request.job.choice);
  const std::chrono::seconds hang_time(settings.hang_seconds);
  std::vector<Evidence> evidence = evidence_of(job);
  if (request.asks_slurm) inquire_where_needed(evidence);
  Profile profile = request.all_runs && !job.requeued_runs.empty()
                        ? read_profile_of_all_runs(job, evidence.front(), request.ranks, options)
                        : read_profile(job, evidence, request.ranks, options);

  if (request.asks_slurm) learn_time_limit(evidence, profile);
  std::vector<TaskGroup> groups;
  if (evidence.size() > 1) groups = group_tasks(evidence, hang_time);
  std::optional<Diagnosis> diagnosis;
  if (!profile.job.fate.is_untroubled())
    diagnosis = diagnose(evidence[groups.empty() ? 0 : task_to_show(evidence, groups)],
                         {hang_time, options.read_dwarf});

  if (diagnosis && groups.empty()) profile.demise = demise_of(*diagnosis);
  std::vector<Finding> findings = find_findings(profile, settings.findings);
  Report report = report_on(std::move(profile), std::move(findings));
  report.task_groups = std::move(groups);
  if (diagnosis) lead_with_diagnosis(report, *diagnosis);
  report.diagnosis = std::move(diagnosis);
  return report;
}

Report make_full_report(const ReportRequest& request) {
  Report report = make_report(request, {.spot_times = true, .courses = true});
  if (report.diagnosis) report.diagnosis = diagnose_job(request.job);
  return report;
}

}  // namespace jobwake
