#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/evidence.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/profile/build_profile.hpp"
#include "analyzer/render/diagnosis_formats.hpp"
#include "analyzer/render/folded.hpp"
#include "analyzer/render/headline.hpp"
#include "analyzer/render/list.hpp"
#include "analyzer/render/report_json.hpp"
#include "analyzer/render/report_text.hpp"
#include "analyzer/render/verdict.hpp"
#include "config/settings_file.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

Profile profile_of(const Arguments& arguments, bool read_dwarf) {
  ProfileOptions options{read_dwarf};
  if (arguments.ranks) options.ranks = parse_ranges(*arguments.ranks);
  Profile profile = build_profile(
      find_job({arguments.job, arguments.run}, [&] { return arguments.site.store_path(); }), options);
  if (arguments.ranks && profile.ranks.empty()) {
    fail("none of the ranks {} was recorded; job {} has ranks 0-{}", *arguments.ranks, profile.job.job,
         profile.job.task_count - 1);
  }
  return profile;
}

Duration hang_time(const Arguments& arguments) {
  return std::chrono::seconds(load_settings(arguments.site.settings_file()).hang_seconds);
}

bool is_default_store(const fs::path& store) {
  try {
    return SiteArguments().store_path() == store;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

void list_command(const Arguments& arguments) {
  const fs::path store = arguments.site.store_path();
  const FoundRuns found = latest_runs(store, arguments.limit);
  for (const std::string& message : found.unreadable) warn(message);
  if (found.runs.empty()) warn(fmt::format("there are no recordings in {}", store.native()));
  std::vector<JobOutline> jobs;
  jobs.reserve(found.runs.size());
  for (const Run& run : found.runs) jobs.push_back(outline_of(run));
  write_output(arguments, arguments.format == "json" ? list_json(jobs) : list_text(jobs));
}

void report_command(const Arguments& arguments) {
  const Profile profile = profile_of(arguments, true);
  write_output(arguments, arguments.format == "json"
                              ? report_json(profile, arguments.min_percent.value_or(0.01) / 100)
                              : report_text(profile, arguments.min_percent.value_or(1) / 100));
}

void diagnose_command(const Arguments& arguments) {
  const Duration patience = hang_time(arguments);
  const Evidence evidence = gather_evidence(arguments);
  Diagnosis diagnosis =
      evidence.run.files.empty() ? diagnose_unprofiled(*evidence.account) : diagnose(evidence, patience);
  if (evidence.run.files.empty()) diagnosis.notes = evidence.notes;
  write_output(arguments, arguments.format == "json"  ? diagnosis_json(diagnosis)
                          : arguments.format == "dot" ? diagnosis_dot(diagnosis)
                                                      : diagnosis_text(diagnosis));
}

void summary_command(const Arguments& arguments) {
  const fs::path store = arguments.site.store_path();
  FoundJob job = find_job({arguments.job, arguments.run}, [&] { return fs::path(store); });
  const Profile profile = build_profile(job, {.read_dwarf = false});
  const std::string operands = shell_word(job_title(profile.job)) +
                               (is_default_store(store) ? "" : " --store " + shell_word(store.native()));
  std::vector<std::string> verdict;
  const bool terminated =
      std::any_of(job.run.files.begin(), job.run.files.end(),
                  [](const NodeRecording& file) { return file.progress.terminated_us != 0; });
  if (!profile.ranks.empty() && (profile.job.ending.state > Ending::State::unfinished || terminated)) {
    const Diagnosis diagnosis = diagnose(evidence_at_end(std::move(job.run)), hang_time(arguments));
    if (diagnosis.verdict != Verdict::completed) verdict = verdict_lines(diagnosis);
  }
  write_output(arguments, summary_text(profile, verdict, operands));
}

void export_command(const Arguments& arguments) {
  const Profile profile = profile_of(arguments, true);
  for (const Gap& gap : profile.coverage.gaps) warn(gap_sentence(gap));
  write_output(arguments, folded_text(profile, arguments.metric == "cpu" ? Metric::cpu : Metric::wall));
}

}  // namespace jobwake
