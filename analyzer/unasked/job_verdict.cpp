#include "analyzer/unasked/job_verdict.hpp"

#include <fmt/format.h>
#include <algorithm>
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/report/step_summary.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_verdict_lines = 6;

bool has_trouble_to_tell(const Report& report) { return !report.why.empty() || has_failed(report); }

/// srun's closing lines on the step that has ended the job are its verdict, if nothing follows them.
bool output_ends_with(const Diagnosis& diagnosis, const Run& run) {
  const auto script =
      std::ranges::find_if(run.files, [](const NodeRecording& file) { return file.step.id == "batch"; });
  if (script == run.files.end() || diagnosis.verdict != diagnosis.step_verdict) return false;
  constexpr size_t tail_bytes = 8192;
  try {
    const OpenFile output = open_regular(script->output.path);
    const uint64_t start = elapsed(tail_bytes, static_cast<uint64_t>(output.status.st_size));
    const std::string tail = read_part(output.fd, start, tail_bytes, script->output.path);
    const std::vector<std::string_view> lines = split(trim(tail), '\n');
    return !lines.empty() &&
           (std::string(lines.back()) + " ")
               .starts_with(fmt::format("jobwake: For the stacks, run: jobwake diagnose {}.{} ",
                                        diagnosis.job.job, diagnosis.step));
  } catch (const std::runtime_error&) {
    return false;
  }
}

}  // namespace

bool has_failed(const Report& report) {
  return is_failure(report.profile.job.fate.verdict) ||
         (report.diagnosis && (report.diagnosis->hang || report.diagnosis->failure));
}

std::vector<std::string> verdict_lines(const JobRequest& request, bool only_if_failed) {
  FoundJob job = find_job(request);
  job.is_latest = false;  // So it is known to be over.
  const Report report = make_report({.job = request, .asks_slurm = false}, job, {.read_dwarf = false});
  if (only_if_failed && !has_failed(report)) return {};

  if (report.diagnosis && output_ends_with(*report.diagnosis, job.run)) return {};
  const std::string operands = operands_for(report.profile.job.job, request.choice.store_path());
  const bool only_ran_out_of_time = report.profile.job.fate.verdict == Verdict::timeout && report.why.empty();
  if (has_trouble_to_tell(report) && !only_ran_out_of_time) {
    const Diagnosis diagnosis =
        diagnose(evidence_of(job).front(), {std::chrono::seconds(request.choice.settings().hang_seconds)});
    std::vector<std::string> lines = diagnosis.headline;
    lines.resize(std::min(lines.size(), most_verdict_lines - 2));
    lines.push_back("Next: " + diagnosis.next_step);
    lines.push_back("For the stacks, run: jobwake diagnose " + operands);
    return lines;
  }
  std::vector<std::string> lines{report.job_sentence, time_or_caveat(report)};
  const auto top =
      std::ranges::find_if(report.findings, [](const Finding& each) { return each.stake != Stake::none; });
  if (top != report.findings.end()) {
    lines.push_back(printable(top->summary));
    lines.push_back("Next: " + printable(top->next_step));
  }
  if (const std::optional<std::string> gap = untold_gap(report.profile.coverage)) lines.push_back(*gap);
  lines.push_back("For the report, run: jobwake report " + operands);
  return lines;
}

}  // namespace jobwake
