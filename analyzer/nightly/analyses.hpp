// The parts of a night, each from the summaries of its jobs.
#pragma once

#include "analyzer/nightly/night.hpp"

namespace jobwake {

std::vector<Breakdown> break_down(const std::vector<JobSummary>& jobs);
std::vector<UsageRow> take_census(const std::vector<JobSummary>& jobs);
/// Where all repeats of a failure have the same message, that becomes their signature.
void name_failures(std::vector<JobSummary>& jobs, std::vector<JobSummary>& earlier_jobs);
std::vector<FailureGroup> group_failures(const std::vector<JobSummary>& jobs);

/// The nodes that are the odd one out for unrelated users, over both lists of jobs.
std::vector<SuspectNode> find_suspects(const std::vector<JobSummary>& jobs,
                                       const std::vector<JobSummary>& earlier_jobs);

/// Needs the night's suspects.
std::vector<Concern> find_concerns(const Night& night);

/// Takes accounts and partitions from the accounting, drops the jobs that it contradicts, and counts its own.
void reconcile(const Ledger& ledger, const Policy& policy, Night& night);

void add_losses(Night& night);

/// The name of the Slurm jobs that `--submit` makes, which are no part of the cluster's work.
constexpr std::string_view nightly_job_name = "jobwake-nightly";

}  // namespace jobwake
