#include <fmt/format.h>

#include <algorithm>

#include "analyzer/diagnose/words.hpp"
#include "analyzer/nightly/print/night_formats.hpp"

namespace jobwake {

// Prometheus wants base units. No label has a user's text, so the number of series is fixed.
std::string night_prometheus(const Night& night) {
  using Series = std::vector<std::pair<std::string, double>>;
  std::string text;
  const auto add_series = [&](std::string_view name, std::string_view help, const Series& series) {
    text += fmt::format("# HELP jobwake_{0} {1}\n# TYPE jobwake_{0} gauge\n", name, help);
    for (const auto& [labels, value] : series) text += fmt::format("jobwake_{}{} {}\n", name, labels, value);
  };
  const auto add = [&](std::string_view name, std::string_view help, auto value) {
    add_series(name, help, {{"", static_cast<double>(value)}});
  };
  const Usage& usage = night.totals.usage;
  const NightCoverage& coverage = night.coverage;
  add("report_start_timestamp_seconds", "The start of the time that is reported.", night.span.since);
  add("report_end_timestamp_seconds", "The end of the time that is reported.", night.span.until);
  add("jobs", "Profiled jobs that ended.", night.jobs.size());
  add("users", "Users of those jobs.", night.totals.of.users.size());
  add("core_seconds", "Core time of those jobs.", usage.cores * 3600);
  add_series("wasted_core_seconds", "Core time that did no work.",
             {{R"({cause="mpi"})", usage.mpi() * 3600},
              {R"({cause="idle"})", usage.idle() * 3600},
              {R"({cause="hang"})", usage.hang() * 3600}});
  Series parts;
  for (const CorePart part : core_parts)
    parts.emplace_back(fmt::format("{{part=\"{}\"}}", words_for(part).key), usage.account[part] * 3600);
  add_series("account_core_seconds", "All core time, by what it went to.", parts);
  add("gpu_seconds", "Allocated GPU time of those jobs.", usage.gpus * 3600);
  add("idle_gpu_seconds", "Allocated GPU time without a kernel.", usage.idle_gpus * 3600);
  Series failed;
  for (const Verdict verdict : {Verdict::crash, Verdict::abort, Verdict::failed, Verdict::out_of_memory,
                                Verdict::timeout, Verdict::hang, Verdict::node_failure}) {
    failed.emplace_back(fmt::format("{{verdict=\"{}\"}}", verdict_name(verdict)),
                        std::ranges::count_if(night.jobs, [&](const JobSummary& job) {
                          return job.failure && job.failure->verdict == verdict;
                        }));
  }
  add_series("failed_jobs", "Profiled jobs that failed.", failed);
  add("suspect_nodes", "Nodes that were the odd one out for unrelated users.", night.suspects.size());
  add("new_concerns", "What is new or worse than on the days before.",
      std::ranges::count_if(night.concerns,
                            [](const Concern& each) { return each.trend != Concern::Trend::as_before; }));
  add("skipped_recordings", "Files that are damaged, too large or forged.", coverage.skipped.size());
  if (!coverage.booked) return text;
  add("cluster_jobs", "Jobs that ended, by the accounting.", coverage.booked->jobs);
  add("cluster_profiled_jobs", "Those of them that have a profile.", coverage.booked->profiled_jobs);
  add("cluster_core_seconds", "Core time of all jobs that ended, by the accounting.",
      coverage.booked->core_hours * 3600);
  return text;
}

}  // namespace jobwake
