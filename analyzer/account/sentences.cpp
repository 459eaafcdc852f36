#include "analyzer/account/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/wording.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/symbols/names.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {

std::vector<Activity> longest_activities(const Profile& profile) {
  std::vector<Activity> activities;
  activities.reserve(activity_count);
  for (size_t i = 0; i < activity_count; ++i) activities.push_back(static_cast<Activity>(i));
  std::ranges::stable_sort(activities, [&](Activity a, Activity b) {
    return profile.time_in(a).total > profile.time_in(b).total;
  });
  return activities;
}

bool has_hot_function(const Profile& profile) {
  return !profile.functions.empty() && profile.share(profile.functions.front().self_us.total) >= 0.01;
}

std::string job_title(const JobOutline& job) {
  return job.steps.size() == 1 && job.job_id != 0 ? job.job + "." + job.steps.front().id : job.job;
}

std::string owner_words(const JobOutline& job) {
  return job.user.empty() || job.user == user_name(::geteuid()) ? ""
                                                                : fmt::format(" It is {}'s job.", job.user);
}

std::string runs_words(const JobOutline& job) {
  if (job.all_run_count() == 1) return "";
  return fmt::format(" It has run {} times, for {} in all.", job.all_run_count(),
                     duration_text(static_cast<double>(job.all_runs_us())));
}

std::string job_sentence(const Profile& profile) {
  const JobOutline& job = profile.job;
  const Coverage& coverage = profile.coverage;
  std::string extent =
      fmt::format("{} on {}", count_of(job.task_count, "rank"), count_of(job.node_count, "node"));
  if (!profile.array_tasks.empty()) {
    extent =
        fmt::format("an array of {}, each up to {}", count_of(profile.array_tasks.size(), "task"), extent);
  } else if (job.steps.size() > 1) {
    extent = fmt::format("{}, up to {}", count_of(job.steps.size(), "step"), extent);
  }
  if (coverage.ranks_recorded < coverage.ranks_expected) {
    extent += fmt::format("; {} of {} recorded", count_text(coverage.ranks_recorded),
                          count_of(coverage.ranks_expected, "rank"));
  }
  return printable(fmt::format(
      "Job {} ({}) {} after {}: {}.{}{}", job_title(job), job.name, ending_text(job.fate, job.ending),
      duration_text(static_cast<double>(job.elapsed_us)), extent, runs_words(job), owner_words(job)));
}

std::string time_sentence(const Profile& profile) {
  if (profile.rank_time_us() == 0) return "No time was recorded.";
  constexpr size_t most_named = 3;
  constexpr double least_named_share = 0.05;
  std::vector<std::string> parts;
  for (const Activity activity : longest_activities(profile)) {
    const double share = profile.share(profile.time_in(activity).total);
    if (parts.size() == most_named || share < least_named_share) break;
    parts.push_back(fmt::format("{} {}", percent_text(share, 0), words_for(activity).phrase));
  }
  std::string sentence = "Time: " + join(parts, ", ") + ".";
  if (has_hot_function(profile)) {
    const HotFunction& hottest = profile.functions.front();
    sentence += fmt::format(" Hottest: {}, {}.", function_and_line(profile.names, hottest.location),
                            percent_text(profile.share(hottest.self_us.total), 0));
  }
  return printable(sentence);
}

std::string gap_sentence(const Gap& gap) {
  return printable(gap.nodes.empty() ? gap.text : gap.nodes + ": " + gap.text);
}

std::vector<std::string> coverage_sentences(const Profile& profile) {
  const Coverage& has = profile.coverage;
  const Cost& cost = profile.cost;
  std::vector sentences{fmt::format(
      "{} of {} recorded{}.", count_text(has.ranks_recorded), count_of(has.ranks_expected, "rank"),
      has.missing_nodes.empty() ? "" : "; none on " + printable(has.missing_nodes))};
  if (!profile.ranks.empty()) {
    sentences.push_back(
        fmt::format("{} ({}, {:.0f} Hz), {} lost; {} have complete paths. {} of the CPU time is unsampled{}.",
                    count_of(has.samples, "sample"), printable(has.source), has.hz,
                    count_text(has.lost_samples), percent_text(has.complete_path_share()),
                    percent_text(ratio(profile.time_in(Activity::unsampled).total, profile.cpu_us)),
                    has.kernel_time_sampled ? "" : ", the kernel's among it"));
    sentences.push_back(
        fmt::format("Cost: {} of CPU time ({} of the job's), {} per node at most, {} of recordings.",
                    duration_text(static_cast<double>(cost.collector_cpu_us)),
                    percent_text(ratio(cost.collector_cpu_us, profile.cpu_us), 2),
                    bytes_text(static_cast<double>(cost.collector_peak_rss_bytes)),
                    bytes_text(static_cast<double>(cost.recording_bytes))));
  }
  for (const Gap& gap : has.gaps) sentences.push_back("Note: " + gap_sentence(gap) + ".");
  return sentences;
}

}  // namespace jobwake
