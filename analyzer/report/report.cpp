#include "analyzer/report/report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/read_job.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/diagnose/evidence.hpp"
#include "analyzer/report/findings/findings.hpp"
#include "analyzer/report/next_step.hpp"
#include "lib/sys/standard_streams.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// A recording that was found without the settings can be read without them.
Settings settings_or_defaults(const StoreChoice& choice) {
  try {
    return choice.settings();
  } catch (const std::runtime_error& error) {
    if (!choice.config.empty()) throw;
    say(fmt::format("{}; the findings have their default thresholds", error.what()));
    return {};
  }
}

/// One without an end may be running, or may have lost a node.
bool may_be_in_trouble(const JobOutline& job, const Run& run) {
  return job.ending.state == Ending::State::unfinished || ended_badly(job, run);
}

bool is_mostly_a_hang(const Finding& finding, const Profile& profile, const Run& run,
                      const Settings& settings) {
  if (finding.stake != Stake::loss_unless_hung || !may_be_in_trouble(profile.job, run)) return false;
  const bool is_over = profile.job.ending.state != Ending::State::unfinished;
  const std::optional<Hang> hang = diagnose({.run = run, .over = is_over, .read_dwarf = false},
                                            std::chrono::seconds(settings.hang_seconds))
                                       .hang;
  return hang && static_cast<double>(hang->duration_us * profile.ranks.size()) > finding.stake_us / 2;
}

}  // namespace

Report report_on(Profile profile, std::vector<Finding> findings) {
  Report report{.job_sentence = job_sentence(profile),
                .time_sentence = time_sentence(profile),
                .next_step = next_step_for(profile, findings),
                .coverage_sentences = coverage_sentences(profile)};
  if (profile.job.ending.is_failure())
    report.pointer_to_diagnose =
        "For why it ended, run: jobwake diagnose " + printable(shell_word(job_title(profile.job)));
  report.profile = std::move(profile);
  report.findings = std::move(findings);
  return report;
}

Report make_report(const ReportRequest& request, const ProfileOptions& options) {
  return make_report(request, find_job(request.job), options);
}

Report make_report(const ReportRequest& request, const FoundJob& job, const ProfileOptions& options) {
  const Settings settings = settings_or_defaults(request.job.choice);
  Profile profile = read_profile(job, request.ranks, options);
  std::vector<Finding> findings = find_findings(profile, settings.findings);
  std::erase_if(findings, [&](const Finding& finding) {
    return is_mostly_a_hang(finding, profile, job.run, settings);
  });
  return report_on(std::move(profile), std::move(findings));
}

Report make_full_report(const ReportRequest& request) {
  const FoundJob job = find_job(request.job);
  Report report = make_report(request, job, {.spot_times = true, .courses = true});
  if (report.profile.ranks.empty() || !may_be_in_trouble(report.profile.job, job.run)) return report;
  Diagnosis diagnosis = diagnose_job(request.job);
  if (diagnosis.verdict != Verdict::completed) report.diagnosis = std::move(diagnosis);
  return report;
}

}  // namespace jobwake
