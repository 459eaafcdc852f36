#include "analyzer/cli/commands.hpp"

#include <unistd.h>

#include <algorithm>

#include "analyzer/account/read_job.hpp"
#include "analyzer/account/sentences.hpp"
#include "analyzer/admin/print/admin_formats.hpp"
#include "analyzer/admin/tasks.hpp"
#include "analyzer/cli/output.hpp"
#include "analyzer/cubins/print/listing_formats.hpp"
#include "analyzer/diagnose/diagnose_job.hpp"
#include "analyzer/diagnose/print/diagnosis_formats.hpp"
#include "analyzer/diff/print/difference_formats.hpp"
#include "analyzer/export/formats.hpp"
#include "analyzer/format/terminal.hpp"
#include "analyzer/list/print/list_formats.hpp"
#include "analyzer/live/debugging.hpp"
#include "analyzer/nightly/print/night_formats.hpp"
#include "analyzer/nightly/print/night_page.hpp"
#include "analyzer/nightly/request.hpp"
#include "analyzer/report/print/report_json.hpp"
#include "analyzer/report/print/report_page.hpp"
#include "analyzer/report/print/report_text.hpp"
#include "analyzer/report/step_summary.hpp"
#include "analyzer/site/digests.hpp"
#include "analyzer/site/pages.hpp"
#include "analyzer/unasked/job_mail.hpp"
#include "analyzer/unasked/job_verdict.hpp"
#include "analyzer/unasked/watch.hpp"
#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/standard_streams.hpp"

namespace jobwake {
namespace {

JobRequest job_request(const Arguments& arguments) {
  return {arguments.choice, {arguments.job, arguments.run}};
}

ReportRequest report_request(const Arguments& arguments) {
  return {job_request(arguments), arguments.ranks, arguments.all_runs};
}

double min_share(const Arguments& arguments, double default_percent) {
  return arguments.min_percent.value_or(default_percent) / 100;
}

std::string diagnosis_in(Format format, const Diagnosis& diagnosis) {
  switch (format) {
    case Format::json: return diagnosis_json(diagnosis);
    case Format::dot: return diagnosis_dot(diagnosis);
    default: return diagnosis_text(diagnosis);
  }
}

std::string night_in(Format format, const Night& night) {
  switch (format) {
    case Format::json: return night_json(night);
    case Format::html: return night_page(night);
    case Format::csv: return night_csv(night);
    case Format::prometheus: return night_prometheus(night);
    default: return night_text(night);
  }
}

Words options_of_site(const NightlyArguments& nightly) {
  Words options;
  if (!nightly.pages.empty()) options.push_back("--pages=" + fs::absolute(nightly.pages).native());
  if (nightly.keep_pages_s) options.push_back(fmt::format("--keep-pages={}s", *nightly.keep_pages_s));
  if (!nightly.digests.empty()) options.push_back("--digests=" + fs::absolute(nightly.digests).native());
  return options;
}

struct Exporter {
  void (*write)(const Profile&, Metric, const TextSink&);
  bool needs_spot_times = false;
  bool needs_courses = false;
};

Exporter exporter_for(Format format) {
  switch (format) {
    case Format::pprof: return {.write = write_pprof, .needs_spot_times = true};
    case Format::csv: return {.write = write_csv, .needs_spot_times = true};
    case Format::trace: return {.write = write_trace, .needs_courses = true};
    default: return {.write = write_folded};
  }
}

}  // namespace

void list_command(const Arguments& arguments) {
  const std::vector<ListedJob> jobs = latest_jobs(arguments.choice, arguments.limit, arguments.filter);
  write_output(arguments, arguments.format == Format::json ? list_json(jobs) : list_text(jobs));
}

void report_command(const Arguments& arguments) {
  const ReportRequest request = report_request(arguments);
  if (arguments.format == Format::html) {
    write_output(arguments, report_page(make_full_report(request), min_share(arguments, 0)));
  } else if (arguments.format == Format::json) {
    write_output(arguments, report_json(make_report(request), min_share(arguments, 0.01)));
  } else {
    write_output(arguments, report_text(make_report(request), min_share(arguments, 1)));
  }
}

void diagnose_command(const Arguments& arguments) {
  write_output(arguments, diagnosis_in(arguments.format, diagnose_job(job_request(arguments))));
}

void summary_command(const Arguments& arguments) {
  std::string text;
  const UnaskedArguments& unasked = arguments.unasked;
  const JobRequest request = job_request(arguments);
  const bool is_of_job = unasked.is_job_end || unasked.only_if_failed;
  for (const std::string& line :
       is_of_job ? verdict_lines(request, unasked.only_if_failed) : summarize_step(request))
    text += "jobwake: " + line + "\n";
  write_output(arguments, text);
}

void watch_command(const Arguments& arguments) {
  write_output(arguments, wire::encode(watch_step(arguments.choice, arguments.unasked.spool_file,
                                                  arguments.unasked.may_cancel)));
}

void mail_command(const Arguments& arguments) {
  const JobState state = JobState::named(arguments.unasked.slurm_state);
  const bool has_ended_itself =
      state == JobState::completed || state == JobState::failed || state == JobState::out_of_memory;
  write_output(arguments, mail_text(job_request(arguments), arguments.unasked.owner, !has_ended_itself));
}

void export_command(const Arguments& arguments) {
  if (arguments.format == Format::pprof && !arguments.writes_a_file() && ::isatty(STDOUT_FILENO))
    fail("pprof is no text, so it is not written to a terminal; give -o FILE");
  const Exporter exporter = exporter_for(arguments.format);
  const Report report = make_report(
      {.job = job_request(arguments), .ranks = arguments.ranks, .asks_slurm = false},
      {.spot_times = exporter.needs_spot_times, .courses = exporter.needs_courses, .largest_course = false});
  for (const Gap& gap : report.profile.coverage.gaps) say(gap_sentence(gap));
  Output output(arguments);
  exporter.write(report.profile, arguments.metric == "cpu" ? Metric::cpu : Metric::wall,
                 [&](std::string_view bytes) { output.add(bytes); });
  output.finish();
}

void diff_command(const Arguments& arguments) {
  const ReportRequest later{{arguments.choice, {arguments.later_job, arguments.later_run}}, arguments.ranks};
  const Difference difference =
      compare_jobs(report_request(arguments), later, {arguments.summed, min_share(arguments, 1)});
  write_output(arguments,
               arguments.format == Format::json ? difference_json(difference) : difference_text(difference));
}

void cubins_command(const Arguments& arguments) {
  std::error_code ignored;
  if (fs::equivalent(arguments.job, arguments.output, ignored))
    fail("will not write to {}: that is the file to read", arguments.output);
  const Listing listing = list_gpu_code(job_request(arguments), {arguments.kernels, arguments.extract_to});
  const auto write = arguments.format == Format::json ? write_listing_json : write_listing_text;
  Output output(arguments);
  write(listing, [&](std::string_view text) { output.add(text); });
  output.finish();
  if (listing.problems.empty()) return;
  for (size_t i = 0; i + 1 < listing.problems.size(); ++i) say(listing.title + ": " + listing.problems[i]);
  fail("{}: {}", listing.title, listing.problems.back());
}

void nightly_command(const Arguments& arguments) {
  constexpr size_t mail_width = 78;
  const NightlyArguments& nightly = arguments.nightly;
  const NightlyRequest request{arguments.choice, nightly.span, nightly.cache, nightly.for_everyone};
  if (nightly.shard) {
    prepare_shard(request, *nightly.shard, nightly.shards);
  } else if (nightly.shards > 0) {
    const std::string output = arguments.writes_a_file() ? fs::absolute(arguments.output).native() : "-";
    submit_night(request, {nightly.shards, arguments.command, std::string(format_name(arguments.format)),
                           output, options_of_site(nightly)});
  } else {
    const Night night = make_night(request);
    if (arguments.format == Format::text && terminal.width == SIZE_MAX) terminal.width = mail_width;
    write_output(arguments, night_in(arguments.format, night));
    if (!nightly.digests.empty()) write_digests(night, arguments.choice, nightly.digests);
    if (!nightly.pages.empty()) write_pages(night, arguments.choice, nightly.pages, nightly.keep_pages_s);
  }
}

void doctor_command(const Arguments& arguments) {
  if (arguments.on_node) {
    write_output(arguments, answer_from_node(patient_of(arguments.choice)));
    return;
  }
  const std::vector<Check> checks = examine(arguments.choice, arguments.nodes, arguments.command);
  write_output(arguments, arguments.format == Format::json ? checks_json(checks) : checks_text(checks));
  if (std::ranges::count(checks, Check::Status::problem, &Check::status) > 0)
    fail("the doctor has found problems");
}

void prune_command(const Arguments& arguments) {
  // Nothing is removed unless that can be told.
  Output output(arguments);
  const PruneOutcome outcome = prune_store(arguments.choice, arguments.prune);
  output.add(arguments.format == Format::json ? prune_json(outcome) : prune_text(outcome));
  output.finish();
  for (const std::string& problem : outcome.problems) say(problem);
  if (!outcome.problems.empty()) fail("not all could be done");
}

void setup_store_command(const Arguments& arguments) {
  write_output(arguments,
               ready_store_text(make_store_ready(arguments.choice, arguments.directory, arguments.group)));
}

void attach_command(const Arguments& arguments) {
  attach_to_rank(job_request(arguments), arguments.rank, arguments.command);
}

void release_command(const Arguments& arguments) { release_ranks(job_request(arguments)); }

void run_command(const Arguments& arguments) {
  become(Words{Installation::of_this_code().runner(), arguments.choice.settings_file(),
               arguments.choice.store_override(), arguments.options} +
         arguments.command);
}

void recover_command(const Arguments& arguments) {
  become({Installation::of_this_code().node_helper(), "recover", arguments.choice.settings().spool_path,
          arguments.choice.store_path()});
}

}  // namespace jobwake
