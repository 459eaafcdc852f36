// Gathers what a diagnosis rests on: the store's recordings, Slurm's word, and fresh stacks of a running job.
#pragma once

#include "analyzer/cli/commands.hpp"
#include "analyzer/diagnosis/diagnose.hpp"

namespace jobwake {

/// Its run has no files if the job left no recording; then it has an account. Throws if it has neither.
Evidence gather_evidence(const Arguments& arguments);

/// For a step that srun has just seen end. It asks no one, so that it costs Slurm nothing.
Evidence evidence_at_end(Run run);

}  // namespace jobwake
