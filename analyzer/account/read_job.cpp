#include "analyzer/account/read_job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "analyzer/account/ending/inquiry.hpp"
#include "analyzer/account/ending/job_ending.hpp"
#include "analyzer/format/progress_line.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/standard_streams.hpp"

namespace jobwake {
namespace {

std::vector<JobOutline> outlines_of(std::span<const Evidence> all) {
  std::vector<JobOutline> outlines;
  outlines.reserve(all.size());
  for (const Evidence& evidence : all) outlines.push_back(decide_ending(evidence).job);
  return outlines;
}

std::string step_of_run(size_t index, const std::string& step) {
  return fmt::format("run{}:{}", index + 1, step);
}

/// It ends as the last has, and leaves out the time in the queue.
JobOutline outline_of_runs(const std::vector<JobOutline>& runs) {
  JobOutline sum = runs.back();
  sum.started_unix_us = runs.front().started_unix_us;
  sum.elapsed_us = 0;
  sum.earlier_runs_us.clear();
  sum.run_count = runs.size();
  sum.steps.clear();
  for (size_t i = 0; i < runs.size(); ++i) {
    sum.elapsed_us += runs[i].elapsed_us;
    for (const StepOutline& step : runs[i].steps) sum.steps.emplace_back(step).id = step_of_run(i, step.id);
  }
  return sum;
}

}  // namespace

Profile read_profile(const FoundJob& job, std::span<const Evidence> evidence,
                     const std::optional<std::string>& ranks, ProfileOptions options) {
  ProgressLine progress;
  options.on_progress = [&](size_t done, size_t all) { progress.show(done, all); };
  if (ranks) options.ranks = parse_ranges(*ranks);
  Profile profile = build_profile(job, options);
  if (ranks && profile.ranks.empty()) {
    fail("none of the ranks {} was recorded; job {} has ranks 0-{}", *ranks, profile.job.job,
         profile.job.task_count - 1);
  }
  const std::vector<JobOutline> outlines = outlines_of(evidence);
  if (!job.array_tasks.empty()) profile.array_tasks = outlines;
  profile.job = job.array_tasks.empty() ? outlines.front() : outline_of_array(outlines);
  return profile;
}

Profile read_profile_of_all_runs(const FoundJob& job, const Evidence& evidence,
                                 const std::optional<std::string>& ranks, const ProfileOptions& options) {
  std::vector<Evidence> all;
  all.reserve(job.requeued_runs.size() + 1);
  for (const Run& run : job.requeued_runs) all.push_back({.run = run, .over = true});
  all.push_back(evidence);
  // They add up as the tasks of an array do, but one after the other on the same CPUs.
  FoundJob runs{.run = job.run, .note_on_owners = job.note_on_owners};
  for (size_t i = 0; i < all.size(); ++i) {
    for (NodeRecording& file : runs.array_tasks.emplace_back(all[i].run).files)
      file.step.id = step_of_run(i, file.step.id);
  }
  Profile profile = read_profile(runs, all, ranks, options);
  profile.job = outline_of_runs(std::exchange(profile.array_tasks, {}));
  profile.allocation.cpus /= all.size();
  profile.allocation.unused_cpus /= all.size();
  profile.request.is_whole = false;
  return profile;
}

}  // namespace jobwake
