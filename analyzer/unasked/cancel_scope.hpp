// Decides what may be cancelled for a hang: nothing, its step, or its job.
#pragma once

#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/diagnose/diagnosis.hpp"
#include "lib/recording/hang_answer.hpp"

namespace jobwake {

/// The hang is certain on every node, by fresh evidence, and no one has stopped or holds a rank.
bool is_beyond_doubt(const Diagnosis& diagnosis);

/// `diagnosis` is that of `step`, and `job` has all of the job's running steps. It asks Slurm.
HangAnswer::Scope scope_of_cancel(const Diagnosis& diagnosis, const Evidence& job, const Step& step);

}  // namespace jobwake
