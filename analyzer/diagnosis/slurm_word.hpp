// What Slurm's states mean for a diagnosis.
#pragma once

#include "analyzer/diagnosis/common_clock.hpp"
#include "analyzer/diagnosis/diagnosis.hpp"

namespace jobwake {

/// False if Slurm speaks of another job with the same id, or of a later run after a requeue.
bool is_account_of(const SlurmAccount& account, const Run& run);

Verdict verdict_of(const SlurmAccount& account);
/// For a step that was killed from outside.
Verdict verdict_of_teardown(const std::string& state);

/// Why Slurm ended these steps, as a job's state; RUNNING if it ended no more than them; empty if no one
/// knows.
std::string state_at_teardown(const Files& files, const std::optional<SlurmAccount>& account);

/// Whether Slurm ends a job in this state, and not the job itself.
bool is_imposed(const std::string& state);

}  // namespace jobwake
