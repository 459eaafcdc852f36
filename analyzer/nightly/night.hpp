// What happened on the cluster in a span of time: the model behind `nightly`. A job counts, whole, where it
// ended.
#pragma once

#include <set>

#include "analyzer/account/core_account.hpp"
#include "analyzer/nightly/gather.hpp"
#include "lib/slurm/ledger.hpp"

namespace jobwake {

inline double to_hours(uint64_t microseconds) { return static_cast<double>(microseconds) / 3600e6; }

/// In core-hours, and the last two in GPU-hours.
struct Usage {
  double cores = 0;
  ByCorePart<double> account;  ///< Its parts.
  double gpus = 0;
  double idle_gpus = 0;

  void add(const JobSummary& job) {
    cores += to_hours(job.core_us);
    for (size_t part = 0; part < std::min(job.account_us.size(), core_part_count); ++part)
      account.amounts[part] += to_hours(job.account_us[part]);
    gpus += to_hours(job.gpu_us);
    idle_gpus += to_hours(job.idle_gpu_us);
  }
  double mpi() const { return account[CorePart::waiting] + account[CorePart::communication]; }
  double idle() const { return account[CorePart::idle]; }
  double hang() const { return account[CorePart::hung]; }
  /// For other ranks, or for a CPU.
  double waiting() const { return account[CorePart::waiting] + account[CorePart::cpu_wait]; }
  double wasted() const { return waiting() + idle() + hang(); }
};

/// The jobs that have something in common.
struct JobSet {
  std::vector<const JobSummary*> jobs;
  std::set<uid_t> users;

  void add(const JobSummary& job) {
    jobs.push_back(&job);
    users.insert(job.run.owner);
  }
  std::vector<std::string> user_names() const;
  std::vector<const JobSummary*> costliest_first() const;
  /// In that order.
  std::vector<std::string> job_ids() const;
};

struct UsageRow {
  std::string name;
  std::string detail;  ///< A function's module, or what a census entry is.
  JobSet of;
  Usage usage;  ///< Of a library or function, the CPU time in it, as work or communication.
};

struct Breakdown {
  std::string by;
  bool has_waste = true;
  std::vector<UsageRow> rows;  ///< The largest first.
  bool names_modules = false;  ///< In the detail of each row.
};

struct FailureGroup {
  std::string signature;
  Verdict verdict = Verdict::failed;
  JobSet of;
  std::string nodes;  ///< The culprits'.
  double core_hours = 0;
  std::string cause_kind;
  size_t hidden = 0;  ///< Of its jobs, those that went on after it.
};

/// Its counts include the days before.
struct SuspectNode {
  std::string node;
  JobSet blamed_by;
  size_t jobs_on_it = 0;
  std::vector<std::string> symptoms;
};

/// Something that has cost core-hours, and that someone can change.
struct Concern {
  enum class Trend { is_new, worse, as_before };

  enum class Kind { suspect_node, failure, finding };

  Kind kind = Kind::finding;
  std::string id;       ///< For scripts: suspect_node, failure, or the id of the finding.
  std::string subject;  ///< The node, the signature or the application.
  std::string summary;
  std::string next_step;
  JobSet of;
  double lost_hours = 0;
  double usual_hours = 0;  ///< On those of the days before on which it occurred.
  Trend trend = Trend::is_new;

  /// A node is for the admins to see to.
  std::vector<std::string> owners() const {
    return kind == Kind::suspect_node ? std::vector<std::string>{"admins"} : of.user_names();
  }
};

struct Loss {
  std::string reason;
  std::vector<std::string> jobs;
  std::string nodes;
};

struct NightCoverage {
  /// The accounting's jobs that ended in the span, and those of them that have a profile.
  struct Booked {
    size_t jobs = 0;
    size_t profiled_jobs = 0;
    double core_hours = 0;
    double profiled_core_hours = 0;
  };

  std::optional<Booked> booked;
  size_t running_jobs = 0;
  std::vector<Loss> losses;  ///< The most frequent first.
  std::vector<Skipped> skipped;
  std::vector<std::string> notes;
};

struct DayUsage {
  Span span;
  size_t jobs = 0;
  Usage usage;
};

struct Night {
  Span span;
  std::optional<uid_t> only_user;
  std::vector<JobSummary> jobs;  ///< The sets below point into these two.
  std::vector<JobSummary> earlier_jobs;
  std::string clusters;
  UsageRow totals;
  std::vector<DayUsage> days;     ///< Those before, from the first that had a job; then the span.
  std::vector<Concern> concerns;  ///< What is new or worse first, and within that the costliest.
  std::vector<Breakdown> breakdowns;
  std::vector<FailureGroup> failures;  ///< The costliest first.
  std::vector<SuspectNode> suspects;
  std::vector<UsageRow> census;
  JobSet cancelled_for_hang;
  JobSet spared_in_trial;  ///< The policy would have cancelled these.
  NightCoverage coverage;

  Night() = default;
  Night(Night&&) = default;
  size_t failed_jobs() const;
  /// Of those, if there are any: the ones with a cause.
  std::optional<double> explained_share() const;
};

/// Reads the store and asks Slurm.
Night build_night(const Gathering& gathering);

/// Works out all but the coverage from `span`, `jobs` and `earlier_jobs`.
void analyze_night(Night& night, uint32_t baseline_days);

}  // namespace jobwake
