// The pages of the jobs that a night's page names.
#pragma once

#include <map>

#include "analyzer/jobs/store_choice.hpp"
#include "analyzer/nightly/summary.hpp"
#include "analyzer/site/private_folder.hpp"

namespace jobwake {

/// `jobs` are by the names of their pages. A page that is newer than its recordings stays as it is. A job
/// that cannot be read gets a page that says so.
void write_job_pages(const std::map<std::string, const JobSummary*>& jobs, const StoreChoice& choice,
                     const PrivateFolder& folder);

}  // namespace jobwake
