// Where a job's time went and what to do about it: the model behind `report`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/build_profile.hpp"
#include "analyzer/account/core_account.hpp"
#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/report/findings/finding.hpp"

namespace jobwake {

/// Its sentences are printable.
struct Report {
  Profile profile;
  std::vector<Finding> findings;  ///< The greatest stake first.
  std::string job_sentence;
  std::string time_sentence;
  CoreAccount account;
  std::optional<ParallelEfficiency> parallel_efficiency;
  std::string account_sentence;
  std::string why;  ///< With the next, empty unless something in the job went wrong.
  std::string pointer_to_diagnose;
  std::string next_step;
  std::vector<std::string> coverage_sentences;
  std::optional<Diagnosis> diagnosis;  ///< Of a job that has not simply completed.
  std::vector<TaskGroup> task_groups;  ///< Of an array.
};

Report report_on(Profile profile, std::vector<Finding> findings);

struct ReportRequest {
  JobRequest job;
  std::optional<std::string> ranks;
  bool all_runs = false;
  bool asks_slurm = true;  ///< How the job ended, where its recordings leave a doubt.
};

Report make_report(const ReportRequest& request, const ProfileOptions& options = {});
/// For a job that has been found already.
Report make_report(const ReportRequest& request, const FoundJob& job, const ProfileOptions& options);

/// With all of each rank. It asks the nodes of a running job for fresh stacks.
Report make_full_report(const ReportRequest& request);

}  // namespace jobwake
