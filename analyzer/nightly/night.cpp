#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "analyzer/nightly/analyses.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

std::vector<DayUsage> usage_by_day(const Night& night, uint32_t baseline_days) {
  std::vector<DayUsage> days;
  for (auto back = static_cast<int>(baseline_days); back > 0; --back) {
    DayUsage day{{days_later(night.span.since, -back), days_later(night.span.since, 1 - back)}};
    for (const JobSummary& job : night.earlier_jobs) {
      if (day.span.contains_us(job.run.ended_unix_us)) {
        ++day.jobs;
        day.usage.add(job);
      }
    }
    if (day.jobs > 0 || !days.empty()) days.push_back(day);
  }
  days.push_back({night.span, night.jobs.size(), night.totals.usage});
  return days;
}

void take_folder(const JobFolder& folder, FolderSummary summary, const RunningJobs& running,
                 const Span& all_days, Night& night) {
  // A file that cannot be read has no end but that of its last write.
  bool is_of_span = night.span.contains_us(folder.changed_unix_us);
  const auto shared_folder = std::make_shared<const JobFolder>(folder);
  for (JobSummary& job : summary.runs) {
    job.folder = shared_folder;
    const RunTrace& run = job.run;
    if (running.includes(run)) {
      night.coverage.running_jobs += run.started_unix_us / 1'000'000 < night.span.until;
    } else if (night.span.contains_us(run.ended_unix_us)) {
      is_of_span = true;
      night.jobs.push_back(std::move(job));
    } else if (all_days.contains_us(run.ended_unix_us)) {
      job.code = {};
      job.census = {};
      job.losses = {};
      night.earlier_jobs.push_back(std::move(job));
    }
  }
  const std::string date = folder.first_date();
  is_of_span |= summary.runs.empty() && date >= utc_date(night.span.since * 1'000'000);
  if (!is_of_span) return;
  for (std::string& reason : summary.skipped)
    night.coverage.skipped.push_back({folder.owner, std::move(reason)});
}

}  // namespace

std::vector<std::string> JobSet::user_names() const {
  static std::map<uid_t, std::string> known;
  std::vector<std::string> names;
  names.reserve(users.size());
  for (const uid_t user : users)
    names.push_back(known.contains(user) ? known[user] : known[user] = user_name(user));
  std::ranges::sort(names);
  return names;
}

std::vector<const JobSummary*> JobSet::costliest_first() const {
  std::vector<const JobSummary*> sorted = jobs;
  std::ranges::stable_sort(sorted, [](const auto* a, const auto* b) { return a->core_us > b->core_us; });
  return sorted;
}

std::vector<std::string> JobSet::job_ids() const {
  std::vector<std::string> ids;
  ids.reserve(jobs.size());
  for (const JobSummary* job : costliest_first()) ids.push_back(job->run.job);
  return ids;
}

size_t Night::failed_jobs() const { return std::ranges::count_if(jobs, &JobSummary::has_failed); }

std::optional<double> Night::explained_share() const {
  const auto is_explained = [](const JobSummary& job) {
    return job.failure && job.has_failed() && !job.failure->cause_kind.empty();
  };
  if (failed_jobs() == 0) return std::nullopt;
  return ratio(std::ranges::count_if(jobs, is_explained), failed_jobs());
}

void analyze_night(Night& night, uint32_t baseline_days) {
  name_failures(night.jobs, night.earlier_jobs);
  std::set<std::string> clusters;
  for (const JobSummary& job : night.jobs) {
    night.totals.of.add(job);
    night.totals.usage.add(job);
    if (job.hang_action == HangAction::spared_in_trial) night.spared_in_trial.add(job);
    if (job.hang_action > HangAction::spared_in_trial) night.cancelled_for_hang.add(job);
    if (!job.run.local && !job.run.cluster.empty()) clusters.insert(job.run.cluster);
  }
  night.clusters = clusters.size() <= 3 ? join({clusters.begin(), clusters.end()}, ", ") : "";
  night.days = usage_by_day(night, baseline_days);
  night.breakdowns = break_down(night.jobs);
  night.census = take_census(night.jobs);
  night.failures = group_failures(night.jobs);
  night.suspects = find_suspects(night.jobs, night.earlier_jobs);
  night.concerns = find_concerns(night);
}

Night build_night(const Gathering& gathering) {
  const Settings& settings = gathering.settings;
  Night night;
  night.span = gathering.span;
  if (gathering.whose == Whose::own) night.only_user = ::geteuid();
  const Span all_days = gathering.with_days_before();

  const RunningJobs running(3 * settings.checkpoint_seconds * 1s + 60s);
  const std::vector<Skipped> closed = gather(gathering, [&](const JobFolder& folder, FolderSummary summary) {
    take_folder(folder, std::move(summary), running, all_days, night);
  });
  night.coverage.skipped.insert(night.coverage.skipped.begin(), closed.begin(), closed.end());
  reconcile(read_ledger(night.span.since, night.span.until, night.only_user), settings.policy, night);
  add_losses(night);
  analyze_night(night, settings.baseline_days);
  return night;
}

}  // namespace jobwake
