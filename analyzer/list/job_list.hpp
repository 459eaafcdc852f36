// The latest jobs, each with why it failed or how well it used its cores: the model behind `list`.
#pragma once

#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/list/job_filter.hpp"

namespace jobwake {

struct ListedJob {
  JobOutline job;
  std::string cause;  ///< As the nightly report names it; empty if nothing failed or hung.
  std::string cause_kind;
  std::optional<double>
      efficiency;  ///< Empty for a job that has a cause, or whose recordings are very large.
};

/// Up to `limit`, the latest first. Says on standard error what it cannot read.
std::vector<ListedJob> latest_jobs(const StoreChoice& choice, size_t limit, const JobFilter& filter);

}  // namespace jobwake
