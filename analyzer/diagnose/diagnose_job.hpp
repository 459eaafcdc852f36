// Gathers what a diagnosis rests on: the store's recordings, Slurm's word, and fresh stacks of a running job.
#pragma once

#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/diagnose/diagnose.hpp"
#include "analyzer/jobs/lookup.hpp"

namespace jobwake {

constexpr Duration patience_before_blaming_a_node = 15s;

/// Throws if the job has left no recording, and Slurm does not know it either.
Diagnosis diagnose_job(const JobRequest& request);

/// Asks Slurm about the job, and its nodes for fresh recordings. `by_id`: the user has named the id, and no
/// particular run of it. `patience` is for a node that answers later than the others.
void add_present_state(const std::string& job, bool by_id, Duration patience, Evidence& evidence);

}  // namespace jobwake
