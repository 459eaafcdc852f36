#include "analyzer/render/headline.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/profile/wording.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::vector<Activity> longest_activities(const Profile& profile) {
  std::vector<Activity> activities;
  activities.reserve(activity_count);
  for (size_t i = 0; i < activity_count; ++i) activities.push_back(static_cast<Activity>(i));
  std::stable_sort(activities.begin(), activities.end(), [&](Activity a, Activity b) {
    return profile.time_in(a).total > profile.time_in(b).total;
  });
  return activities;
}

std::string gpu_next_step(const GpuProfile& gpu) {
  if (!gpu.traced)
    return "The host waits in CUDA calls; to see for which kernels, run with --profile-calls=gpu.";
  const auto longest_ns = [](const std::vector<GpuOperation>& all) {
    return all.empty() ? 0 : all.front().amounts.time_ns;
  };
  if (longest_ns(gpu.copies) > longest_ns(gpu.kernels) || gpu.kernels.empty())
    return "The host waits in CUDA calls; start with the GPU copies below.";
  return printable("The host waits in CUDA calls; start with the kernel " +
                   short_kernel_name(gpu.kernels.front().name) + ".");
}

bool has_hot_function(const Profile& profile) {
  return !profile.functions.empty() && profile.share(profile.functions.front().self_us.total) >= 0.01;
}

}  // namespace

std::string job_title(const JobOutline& job) {
  return job.steps.size() == 1 && job.job_id != 0 ? job.job + "." + job.steps.front().id : job.job;
}

std::string owner_words(const JobOutline& job) {
  return job.user.empty() || job.user == user_name(::geteuid()) ? ""
                                                                : fmt::format(" It is {}'s job.", job.user);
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
  return printable(fmt::format("Job {} ({}) {} after {}: {}.{}", job_title(job), job.name,
                               ending_text(job.ending), duration_text(static_cast<double>(job.elapsed_us)),
                               extent, owner_words(job)));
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

std::string next_step_sentence(const Profile& profile) {
  if (profile.ranks.empty()) return "See under Coverage why no rank was recorded.";
  if (!profile.findings.empty()) return printable(profile.findings.front().next_step);
  if (longest_activities(profile).front() == Activity::cuda) return gpu_next_step(profile.gpu);
  const bool blocks_most = !profile.blocking_places.empty() &&
                           (!has_hot_function(profile) || profile.blocking_places.front().time_us >
                                                              profile.functions.front().self_us.total);
  if (blocks_most) {
    const BlockingPlace& place = profile.blocking_places.front();
    return printable(fmt::format("Look at what {} waits for in {}.",
                                 function_and_line(profile.names, place.location), place.wait));
  }
  const bool hottest_is_mpi = has_hot_function(profile) &&
                              profile.function_at(profile.functions.front().location).role == FrameRole::mpi;
  if (hottest_is_mpi || longest_activities(profile).front() == Activity::mpi) {
    return "Compare min and max in the call tree: ranks wait in MPI for those that compute longest.";
  }
  if (!has_hot_function(profile)) return "Follow the call tree to where the time spreads out.";
  const uint32_t hottest = profile.functions.front().location;
  return printable(
      fmt::format("To speed it up, start with {}{}.", function_and_line(profile.names, hottest),
                  line_text(profile.names, hottest).empty() ? "; build with -g to see its lines" : ""));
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

std::string summary_text(const Profile& profile, const std::vector<std::string>& verdict,
                         const std::string& operands) {
  const std::vector<Gap>& gaps = profile.coverage.gaps;
  const auto news = std::find_if(gaps.begin(), gaps.end(),
                                 [](const Gap& gap) { return !gap.nodes.empty() && !gap.printed; });
  std::string gap_line = news == gaps.end() ? "" : "jobwake: " + gap_sentence(*news) + "\n";
  if (profile.ranks.empty()) return gap_line;
  if (!verdict.empty()) {
    return fmt::format("jobwake: {}\n{}jobwake: For the stacks, run: jobwake diagnose {}\n",
                       join(verdict, "\njobwake: "), gap_line, printable(operands));
  }
  const auto too_short = std::ranges::find(profile.findings, Stake::none, &Finding::stake);
  const std::string time = too_short != profile.findings.end() ? too_short->summary : time_sentence(profile);
  return fmt::format("jobwake: {}{}{}\n{}jobwake: For the report, run: jobwake report {}\n",
                     job_sentence(profile), gap_line.empty() ? "\njobwake: " : " ", time, gap_line,
                     printable(operands));
}

}  // namespace jobwake
