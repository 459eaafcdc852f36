// What has cost core-hours, and how that compares with the days before.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "analyzer/nightly/analyses.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr double worse_factor = 1.5;

struct ConcernKey {
  std::string id;
  std::string subject;
  uid_t user = 0;  ///< If it is one user's matter.
  Concern::Kind kind = Concern::Kind::finding;

  auto operator<=>(const ConcernKey&) const = default;
};

ConcernKey key_of_node(const std::string& node) {
  return {"suspect_node", node, 0, Concern::Kind::suspect_node};
}

ConcernKey key_of_failure(const FailureSummary& failure) {
  return {"failure", failure.signature, 0, Concern::Kind::failure};
}

/// Calls `charge(key, hours, finding)` for each loss of a job. One that is a suspect node's is not also its
/// user's.
void for_each_loss(const JobSummary& job, const std::map<const JobSummary*, std::string>& suspected,
                   const auto& charge) {
  const auto suspect = suspected.find(&job);
  const bool by_node = suspect != suspected.end();
  // Many jobs are meant to run until their time limit.
  if (job.failure && job.has_failed() && job.failure->verdict != Verdict::timeout) {
    charge(by_node ? key_of_node(suspect->second) : key_of_failure(*job.failure), to_hours(job.core_us),
           nullptr);
  }
  for (const FindingSummary& finding : job.findings) {
    charge(by_node && finding.node == suspect->second
               ? key_of_node(finding.node)
               : ConcernKey{finding.id, job.application, job.run.owner},
           to_hours(finding.stake_us), &finding);
  }
}

void describe_suspect(Concern& concern, const SuspectNode& suspect) {
  const JobSet& blamed = suspect.blamed_by;
  concern.summary = fmt::format("Node {} is suspect: it was the odd one out in {} of its {}, for {}.",
                                suspect.node, count_text(blamed.jobs.size()),
                                count_of(suspect.jobs_on_it, "job"), count_of(blamed.users.size(), "user"));
  concern.next_step = fmt::format("Drain it and test it: scontrol update node={} state=drain reason=suspect",
                                  shell_word(suspect.node));
}

void describe_failure(Concern& concern) {
  const size_t users = concern.of.users.size();
  concern.summary = fmt::format("{}{} failed: {}.", count_of(concern.of.jobs.size(), "job"),
                                users > 1 ? " of " + count_of(users, "user") : "", concern.subject);
  concern.next_step =
      "See the rank and the line: jobwake diagnose " + shell_word(concern.of.job_ids().front());
}

}  // namespace

std::vector<Concern> find_concerns(const Night& night) {
  std::map<const JobSummary*, std::string> suspected;
  for (const SuspectNode& suspect : night.suspects) {
    for (const JobSummary* job : suspect.blamed_by.jobs) suspected[job] = suspect.node;
  }
  struct Tally {
    Concern concern;
    double worst_hours = 0;
    JobSet earlier;
    std::map<uint64_t, double> hours_by_earlier_day;
  };
  std::map<ConcernKey, Tally> tallies;
  for (const JobSummary& job : night.jobs) {
    for_each_loss(job, suspected, [&](const ConcernKey& key, double hours, const FindingSummary* finding) {
      Tally& tally = tallies[key];
      tally.concern.of.add(job);
      tally.concern.lost_hours += hours;
      if (!finding || hours <= tally.worst_hours) return;
      tally.worst_hours = hours;
      tally.concern.summary = fmt::format("{}, job {}: {}", job.application, job.run.job, finding->summary);
      tally.concern.next_step = finding->next_step;
    });
  }
  for (const JobSummary& job : night.earlier_jobs) {
    for_each_loss(
        job, suspected, [&](const ConcernKey& key, double hours, const FindingSummary* /*finding*/) {
          const auto tally = tallies.find(key);
          if (tally == tallies.end()) return;
          tally->second.earlier.add(job);
          tally->second
              .hours_by_earlier_day[(night.span.since - 1 - job.run.ended_unix_us / 1'000'000) / day_s] +=
              hours;
        });
  }

  const double days = std::max(1.0, ratio(night.span.until - night.span.since, day_s));
  std::vector<Concern> concerns;
  for (auto& [key, tally] : tallies) {
    Concern& concern = concerns.emplace_back(std::move(tally.concern));
    concern.kind = key.kind;
    concern.id = key.id;
    concern.subject = key.subject;
    if (concern.kind == Concern::Kind::failure) describe_failure(concern);
    const bool of_node = concern.kind == Concern::Kind::suspect_node;
    for (const SuspectNode& suspect : night.suspects) {
      if (of_node && suspect.node == concern.subject) describe_suspect(concern, suspect);
    }
    // One user's failures did not make a node suspect yet.
    if (tally.earlier.users.size() < (of_node ? 2 : 1)) continue;
    double highest_hours = 0;
    for (const auto& [day, hours] : tally.hours_by_earlier_day) {
      concern.usual_hours += hours / static_cast<double>(tally.hours_by_earlier_day.size());
      highest_hours = std::max(highest_hours, hours);
    }
    concern.trend = concern.lost_hours / days > worse_factor * highest_hours ? Concern::Trend::worse
                                                                             : Concern::Trend::as_before;
  }
  std::ranges::stable_sort(concerns, [](const Concern& a, const Concern& b) {
    return std::pair(a.trend != Concern::Trend::as_before, a.lost_hours) >
           std::pair(b.trend != Concern::Trend::as_before, b.lost_hours);
  });
  return concerns;
}

}  // namespace jobwake
