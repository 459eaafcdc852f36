// How much of the cluster's work a night's profiles cover, and which were lost.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/ending/slurm_word.hpp"
#include "analyzer/diagnose/signature.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/nightly/analyses.hpp"
#include "config/policy.hpp"
#include "lib/slurm/account.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

struct Booking {
  BookedJob job;  ///< With the CPUs of all its components.
  bool profiled = false;

  uint64_t end_s() const { return job.ended_unix_s != 0 ? job.ended_unix_s : unix_now_us() / 1'000'000; }
  double core_hours(uint64_t more_s = 0) const {
    return static_cast<double>(job.cpus * (end_s() - std::min(end_s(), job.started_unix_s) + more_s)) / 3600;
  }
  /// Zero if the run began while this one went on.
  uint64_t distance_s(const RunTrace& run) const {
    const uint64_t start_s = run.started_unix_us / 1'000'000;
    return start_s < job.started_unix_s ? job.started_unix_s - start_s : start_s - std::min(start_s, end_s());
  }
};

/// Each run of a requeued or reused id has its own.
using Bookings = std::map<std::string, std::vector<Booking>>;

Bookings bookings_of(const std::vector<BookedJob>& jobs) {
  Bookings bookings;
  for (const BookedJob& job : jobs) {
    if (job.name == nightly_job_name && job.user == ::geteuid()) continue;
    std::vector<Booking>& runs = bookings[without_component(job.job)];
    const auto sibling = std::ranges::find_if(runs, [&](const Booking& each) {
      return each.job.job != job.job &&
             each.distance_s({.started_unix_us = job.started_unix_s * 1'000'000}) <= 1;
    });
    if (sibling == runs.end()) {
      runs.push_back({job});
    } else {
      sibling->job.cpus += job.cpus;
    }
  }
  return bookings;
}

Booking* booking_of(const RunTrace& run, Bookings& bookings) {
  Booking* nearest = nullptr;
  const auto runs = bookings.find(run.job);
  if (runs == bookings.end()) return nullptr;
  const auto order = [&](const Booking& each) {
    return std::pair(each.job.user != run.owner, each.distance_s(run));
  };
  for (Booking& each : runs->second) {
    if (each.job.cluster == run.cluster && each.distance_s(run) <= clock_slack_s &&
        (!nearest || order(each) < order(*nearest)))
      nearest = &each;
  }
  return nearest;
}

/// Empty if there is none.
std::string contradiction(const JobSummary& job, const Booking& booking) {
  if (booking.job.user != job.run.owner)
    return fmt::format("Slurm has job {} as {}'s", job.run.job, user_name(booking.job.user));
  // Slurm may count a core where a node counts its hardware threads.
  constexpr double most_threads_per_core = 8;
  return to_hours(job.core_us) > most_threads_per_core * booking.core_hours(clock_slack_s)
             ? "it claims far more core-hours than Slurm gave it"
             : "";
}

/// A summary has only what the recordings tell.
void take_slurms_word(const JobState& state, JobSummary& job) {
  job.verdict = verdict_of_job(state, job.verdict, job.has_script);
  if (!is_failure(job.verdict) || job.failure) return;
  const bool is_out_of_time = job.verdict == Verdict::timeout;
  const std::string signature =
      is_out_of_time ? time_limit_signature(job.application) : unexplained_signature(job.application);
  job.failure = {.verdict = job.verdict,
                 .signature = signature,
                 .wording = signature,
                 .cause_kind = is_out_of_time ? "time_limit" : ""};
}

void count_bookings(const Bookings& bookings, const Policy& policy, Night& night) {
  NightCoverage::Booked& booked = night.coverage.booked.emplace();
  Loss missing{
      "the site's policy covers it, but it has no recording: it opted out, or its recording is still in a "
      "node's spool"};
  for (const auto& [id, runs] : bookings) {
    for (const Booking& each : runs) {
      if (!night.span.contains_us(each.job.ended_unix_s * 1'000'000)) continue;
      ++booked.jobs;
      booked.core_hours += each.core_hours();
      if (each.profiled) {
        ++booked.profiled_jobs;
        booked.profiled_core_hours += each.core_hours();
      } else if (policy.enabled && (matches_any(policy.partitions, each.job.partition) ||
                                    matches_any(policy.accounts, each.job.account))) {
        missing.jobs.push_back(id);
      }
    }
  }
  if (!missing.jobs.empty()) night.coverage.losses.push_back(std::move(missing));
}

}  // namespace

void reconcile(const Ledger& ledger, const Policy& policy, Night& night) {
  NightCoverage& coverage = night.coverage;
  if (!ledger.jobs) {
    coverage.notes.emplace_back(
        ledger.has_accounting
            ? "the accounting gave no answer, so the number of jobs without a profile is unknown"
            : "there is no accounting to ask, so the number of jobs without a profile is unknown");
    return;
  }
  Bookings bookings = bookings_of(*ledger.jobs);
  size_t unknown = 0;
  std::erase_if(night.jobs, [&](JobSummary& job) {
    Booking* booking = job.run.local ? nullptr : booking_of(job.run, bookings);
    if (!booking) {
      if (!job.run.local) ++unknown;
      return false;
    }
    if (const std::string sign = contradiction(job, *booking); !sign.empty()) {
      coverage.skipped.push_back(
          {job.run.owner, fmt::format("{} is forged or misplaced: {}", job.directory, sign)});
      return true;
    }
    booking->profiled = true;
    job.account = booking->job.account;
    job.partition = booking->job.partition;
    take_slurms_word(booking->job.state, job);
    return false;
  });
  // Its profiled steps may have ended the day before the job did.
  for (const JobSummary& job : night.earlier_jobs) {
    if (Booking* booking = booking_of(job.run, bookings))
      booking->profiled |= booking->job.user == job.run.owner;
  }
  if (unknown > 0) {
    coverage.notes.push_back(fmt::format(
        "the accounting does not show {} of the profiled jobs, so their accounts are as they claim; it "
        "may be behind, or hide them under PrivateData",
        count_text(unknown)));
  }
  count_bookings(bookings, policy, night);
}

void add_losses(Night& night) {
  struct Where {
    std::vector<std::string> jobs;
    std::set<std::string> nodes;
  };
  constexpr size_t most_lists = 20;
  std::map<std::string, Where> by_reason;
  for (const JobSummary& job : night.jobs) {
    for (const LossMark& loss : job.losses) {
      Where& where = by_reason[loss.reason];
      where.jobs.push_back(job.run.job);
      if (where.nodes.size() < most_lists) where.nodes.insert(loss.nodes);
    }
  }
  std::vector<Loss>& losses = night.coverage.losses;
  for (auto& [reason, where] : by_reason)
    losses.push_back({reason, std::move(where.jobs), join({where.nodes.begin(), where.nodes.end()}, ",")});
  std::ranges::stable_sort(losses,
                           [](const Loss& a, const Loss& b) { return a.jobs.size() > b.jobs.size(); });
}

}  // namespace jobwake
