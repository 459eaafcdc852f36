#include "analyzer/account/read_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/format/progress_line.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/standard_streams.hpp"

namespace jobwake {

Profile read_profile(const FoundJob& job, const std::optional<std::string>& ranks, ProfileOptions options) {
  ProgressLine progress;
  options.on_progress = [&](size_t done, size_t all) { progress.show(done, all); };
  if (ranks) options.ranks = parse_ranges(*ranks);
  Profile profile = build_profile(job, options);
  if (ranks && profile.ranks.empty()) {
    fail("none of the ranks {} was recorded; job {} has ranks 0-{}", *ranks, profile.job.job,
         profile.job.task_count - 1);
  }
  return profile;
}

bool ended_badly(const JobOutline& job, const Run& run) {
  const auto was_terminated = [](const NodeRecording& file) { return file.progress.terminated_us != 0; };
  return job.ending.is_failure() || std::ranges::any_of(run.files, was_terminated);
}

std::vector<JobOutline> latest_jobs(const StoreChoice& choice, size_t limit) {
  const fs::path store = choice.store_path();
  const FoundRuns found = latest_runs(store, limit);
  for (const std::string& message : found.unreadable) say(message);
  if (found.runs.empty()) say(fmt::format("there are no recordings in {}", store.native()));
  std::vector<JobOutline> jobs;
  jobs.reserve(found.runs.size());
  for (const Run& run : found.runs) jobs.push_back(outline_of(run));
  return jobs;
}

}  // namespace jobwake
