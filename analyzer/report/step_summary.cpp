#include "analyzer/report/step_summary.hpp"

#include <algorithm>

#include "analyzer/account/sentences.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/report/report.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

bool is_default_store(const fs::path& store) {
  try {
    return StoreChoice().store_path() == store;
  } catch (const std::runtime_error&) {
    return false;
  }
}

/// Empty if nothing went wrong.
std::vector<std::string> lines_of_trouble(const Report& report, const FoundJob& job,
                                          const Settings& settings) {
  if (report.profile.job.fate.is_untroubled() && report.profile.mismatches.empty()) return {};
  return diagnose({.run = job.run, .over = true, .whole_job = false},
                  {std::chrono::seconds(settings.hang_seconds)})
      .headline;
}

}  // namespace

std::optional<std::string> untold_gap(const Coverage& coverage) {
  for (const Gap& gap : coverage.gaps) {
    if (gap.is_damage || (!gap.nodes.empty() && !gap.printed)) return gap_sentence(gap);
  }
  return std::nullopt;
}

const std::string& time_or_caveat(const Report& report) {
  const auto caveat = std::ranges::find(report.findings, Stake::none, &Finding::stake);
  return caveat == report.findings.end() ? report.time_sentence : caveat->summary;
}

std::string operands_for(const std::string& job, const fs::path& store) {
  std::string operands = shell_word(job);
  if (!is_default_store(store)) operands += " --store " + shell_word(store.native());
  return printable(operands);
}

std::vector<std::string> summarize_step(const JobRequest& request) {
  const fs::path store = request.choice.store_path();
  const FoundJob job =
      find_job({request.query.job, request.query.run, !request.query.run}, [&] { return fs::path(store); });
  const Report report =
      make_report({.job = request, .asks_slurm = false}, job, {.read_dwarf = false, .largest_course = false});
  const Profile& profile = report.profile;
  const std::optional<std::string> gap = untold_gap(profile.coverage);
  // A program that could not be started has no rank, but has a cause.
  if (profile.ranks.empty() && !(report.diagnosis && report.diagnosis->cause))
    return gap ? std::vector{*gap} : std::vector<std::string>();

  std::vector<std::string> lines = lines_of_trouble(report, job, request.choice.settings());
  const char* next = profile.job.fate.is_untroubled() ? "For the report, run: jobwake report "
                                                      : "For the stacks, run: jobwake diagnose ";
  if (lines.empty()) {
    const std::string& time = time_or_caveat(report);
    // Three lines in all.
    lines = gap ? std::vector{report.job_sentence + " " + time} : std::vector{report.job_sentence, time};
  }
  if (gap) lines.push_back(*gap);
  lines.push_back(next + operands_for(job_title(profile.job), store));
  return lines;
}

}  // namespace jobwake
