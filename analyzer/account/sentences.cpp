#include "analyzer/account/sentences.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/core_account.hpp"
#include "analyzer/account/nameless_code.hpp"
#include "analyzer/account/programs.hpp"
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

bool has_hot_function(const Profile& profile) { return profile.share(profile.hottest.cpu_us) >= 0.01; }

const ProgramUse* unsampled_program(const Profile& profile) {
  constexpr uint64_t least_us = 500'000;
  const bool is_missed = 2 * profile.time_in(Activity::unsampled).total > profile.cpu_us;
  return is_missed && profile.cpu_us >= least_us && profile.programs.size() > 1 ? &profile.programs.front()
                                                                                : nullptr;
}

const ProgramUse* program_instead_of_function(const Profile& profile) {
  if (const ProgramUse* program = unsampled_program(profile)) return program;
  const bool is_workflow = profile.programs.size() > 1 && profile.programs[1].cpu_us * 50 >= profile.cpu_us &&
                           profile.share(profile.cpu_us) > 0.25;
  const bool has_telling_name =
      has_hot_function(profile) && !profile.function_at(profile.hottest.location).is_unnamed();
  return is_workflow && !has_telling_name ? &profile.programs.front() : nullptr;
}

std::string account_sentence(const Profile& profile) {
  const CoreAccount account = account_of(profile);
  std::vector<std::string> parts;
  for (const CorePart part : core_parts) {
    const double share = ratio(account[part], account.total());
    if (share >= 0.005) parts.push_back(fmt::format("{} {}", percent_text(share, 0), words_for(part).label));
  }
  return fmt::format("{}: {}.", core_time_text(static_cast<double>(account.total())), join(parts, ", "));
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
    parts.push_back(fmt::format("{} {}", percent_text(share, 0), words_for(activity, profile).phrase));
  }
  std::string sentence = "Time: " + join(parts, ", ") + ".";
  if (is_mostly_nameless(profile)) {
    sentence += fmt::format(" {} is in code without a file, which gets names {}.",
                            percent_text(profile.share(nameless_us(profile)), 0), way_to_names(profile));
  } else if (const ProgramUse* program = program_instead_of_function(profile)) {
    sentence += fmt::format(" {} has {} of the CPU time, in {}.", program->name,
                            percent_text(std::min(1.0, ratio(program->cpu_us, profile.cpu_us)), 0),
                            count_of(program->runs, "run"));
  } else if (has_hot_function(profile)) {
    sentence += fmt::format(" Hottest: {}, {}.", function_and_line(profile.names, profile.hottest.location),
                            percent_text(profile.share(profile.hottest.cpu_us), 0));
  }
  if (const ProgramUse* stage = slowest_stage(profile.programs))
    sentence += fmt::format(" The pipeline waits for {}.", stage->name);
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
