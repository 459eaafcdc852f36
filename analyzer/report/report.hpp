// Where a job's time went and what to do about it: the model behind `report`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/account/build_profile.hpp"
#include "analyzer/diagnose/diagnosis.hpp"
#include "analyzer/report/findings/finding.hpp"

namespace jobwake {

/// Its sentences are printable.
struct Report {
  Profile profile;
  std::vector<Finding> findings;  ///< The greatest stake first.
  std::string job_sentence;
  std::string time_sentence;
  std::string pointer_to_diagnose;  ///< Empty unless the job failed.
  std::string next_step;
  std::vector<std::string> coverage_sentences;
  std::optional<Diagnosis> diagnosis;  ///< In a full report of a job that has not completed.
};

Report report_on(Profile profile, std::vector<Finding> findings);

struct ReportRequest {
  JobRequest job;
  std::optional<std::string> ranks;
};

Report make_report(const ReportRequest& request, const ProfileOptions& options = {});
/// For a job that has been found already.
Report make_report(const ReportRequest& request, const FoundJob& job, const ProfileOptions& options);

/// With all of each rank, and with a diagnosis, for which it may ask Slurm and the job's nodes.
Report make_full_report(const ReportRequest& request);

}  // namespace jobwake
