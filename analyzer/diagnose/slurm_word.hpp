// What Slurm's states mean for a diagnosis.
#pragma once

#include "analyzer/diagnose/common_clock.hpp"
#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// False if Slurm speaks of another job with the same id, or of a later run after a requeue.
bool is_account_of(const SlurmAccount& account, const Run& run);

Verdict verdict_of(const SlurmAccount& account);
/// For a step that was killed from outside.
Verdict verdict_of_teardown(const JobState& state);

/// Why Slurm ended these steps, as a job's state; `running` if it ended no more than them.
JobState state_at_teardown(const Files& files, const std::optional<SlurmAccount>& account);

}  // namespace jobwake
