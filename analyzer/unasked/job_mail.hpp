// The text for the mail that Slurm sends at a job's end.
#pragma once

#include "analyzer/jobs/lookup.hpp"

namespace jobwake {

/// Empty unless that user has a recording of the job. Slurm sends the mail of a job that it ends before the
/// nodes have published, so this waits for them for 40 s at most.
std::string mail_text(const JobRequest& request, uid_t owner, bool may_still_run);

}  // namespace jobwake
