#include "analyzer/cli/commands.hpp"
#include "analyzer/cli/evidence.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cli/profiles.hpp"
#include "analyzer/export/formats.hpp"
#include "analyzer/page/page.hpp"
#include "analyzer/render/diagnosis_formats.hpp"
#include "analyzer/render/difference_formats.hpp"
#include "analyzer/render/headline.hpp"
#include "analyzer/render/list.hpp"
#include "analyzer/render/report_json.hpp"
#include "analyzer/render/report_text.hpp"
#include "analyzer/render/verdict.hpp"
#include "config/settings_file.hpp"
#include "lib/recording/store.hpp"
#include "lib/sys/error.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

Duration hang_time(const Arguments& arguments) {
  return std::chrono::seconds(load_settings(arguments.choice.settings_file()).hang_seconds);
}

std::string page_of(const Arguments& arguments, const FoundJob& job) {
  const Profile profile = profile_of(arguments, job, {.spot_times = true, .courses = true});
  std::optional<Diagnosis> diagnosis;
  // One without an end may be running, or may have lost a node.
  if (!profile.ranks.empty() &&
      (ended_badly(profile, job) || profile.job.ending.state == Ending::State::unfinished))
    diagnosis = diagnose(gather_evidence(arguments), hang_time(arguments));
  return report_page(profile, diagnosis && diagnosis->verdict != Verdict::completed ? &*diagnosis : nullptr,
                     arguments.min_percent.value_or(0) / 100);
}

bool is_default_store(const fs::path& store) {
  try {
    return StoreChoice().store_path() == store;
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

void list_command(const Arguments& arguments) {
  const fs::path store = arguments.choice.store_path();
  const FoundRuns found = latest_runs(store, arguments.limit);
  for (const std::string& message : found.unreadable) warn(message);
  if (found.runs.empty()) warn(fmt::format("there are no recordings in {}", store.native()));
  std::vector<JobOutline> jobs;
  jobs.reserve(found.runs.size());
  for (const Run& run : found.runs) jobs.push_back(outline_of(run));
  write_output(arguments, arguments.format == "json" ? list_json(jobs) : list_text(jobs));
}

void report_command(const Arguments& arguments) {
  if (arguments.format == "html") return write_output(arguments, page_of(arguments, job_of(arguments)));
  const Profile profile = profile_of(arguments, job_of(arguments), {});
  write_output(arguments, arguments.format == "json"
                              ? report_json(profile, arguments.min_percent.value_or(0.01) / 100)
                              : report_text(profile, arguments.min_percent.value_or(1) / 100));
}

void diagnose_command(const Arguments& arguments) {
  const Duration patience = hang_time(arguments);
  const Evidence evidence = gather_evidence(arguments);
  Diagnosis diagnosis =
      evidence.run.files.empty() ? diagnose_unprofiled(*evidence.account) : diagnose(evidence, patience);
  if (evidence.run.files.empty()) {
    diagnosis.notes = evidence.notes;
    diagnosis.recording_may_come = !evidence.over && !evidence.has_no_collector;
  }
  write_output(arguments, arguments.format == "json"  ? diagnosis_json(diagnosis)
                          : arguments.format == "dot" ? diagnosis_dot(diagnosis)
                                                      : diagnosis_text(diagnosis));
}

void summary_command(const Arguments& arguments) {
  const fs::path store = arguments.choice.store_path();
  FoundJob job = find_job({arguments.job, arguments.run}, [&] { return fs::path(store); });
  const Profile profile = profile_of(arguments, job, {.read_dwarf = false, .largest_course = false});
  const std::string operands = shell_word(job_title(profile.job)) +
                               (is_default_store(store) ? "" : " --store " + shell_word(store.native()));
  std::vector<std::string> verdict;
  if (!profile.ranks.empty() && ended_badly(profile, job)) {
    const Diagnosis diagnosis = diagnose(evidence_at_end(std::move(job.run)), hang_time(arguments));
    if (diagnosis.verdict != Verdict::completed) verdict = verdict_lines(diagnosis);
  }
  write_output(arguments, summary_text(profile, verdict, operands));
}

void export_command(const Arguments& arguments) {
  const std::string& format = arguments.format;
  if (format == "pprof" && !arguments.writes_a_file() && ::isatty(STDOUT_FILENO))
    fail("pprof is no text, so it is not written to a terminal; give -o FILE");
  const Profile profile = profile_of(arguments, job_of(arguments),
                                     {.spot_times = format == "pprof" || format == "csv",
                                      .courses = format == "trace",
                                      .largest_course = false});
  for (const Gap& gap : profile.coverage.gaps) warn(gap_sentence(gap));
  const auto write = format == "pprof"   ? write_pprof
                     : format == "csv"   ? write_csv
                     : format == "trace" ? write_trace
                                         : write_folded;
  Output output(arguments);
  write(profile, arguments.metric == "cpu" ? Metric::cpu : Metric::wall,
        [&](std::string_view bytes) { output.add(bytes); });
  output.finish();
}

void diff_command(const Arguments& arguments) {
  Arguments later = arguments;
  later.job = arguments.later_job;
  later.run = arguments.later_run;
  const FoundJob jobs[] = {job_of(arguments), job_of(later)};
  const Profile before = profile_of(arguments, jobs[0], {});
  const Profile after = profile_of(later, jobs[1], {});
  for (const Profile* each : {&before, &after}) {
    if (each->ranks.empty()) fail("no rank of job {} was recorded; its report says why", each->job.job);
  }
  const Difference difference =
      compare(before, after, {arguments.summed, arguments.min_percent.value_or(1) / 100});
  write_output(arguments,
               arguments.format == "json" ? difference_json(difference) : difference_text(difference));
}

}  // namespace jobwake
