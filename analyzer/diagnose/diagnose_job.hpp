// Gathers what a diagnosis rests on: the store's recordings, Slurm's word, and fresh stacks of a running job.
#pragma once

#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/jobs/lookup.hpp"

namespace jobwake {

/// Throws if the job has left no recording, and Slurm does not know it either.
Diagnosis diagnose_job(const JobRequest& request);

}  // namespace jobwake
