// What Slurm's states mean for the ending of a job.
#pragma once

#include <optional>

#include "analyzer/account/ending/common_clock.hpp"
#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/jobs/fate.hpp"

namespace jobwake {

Verdict verdict_of(const SlurmAccount& account);
/// For a step that was killed from outside.
Verdict verdict_of_teardown(const JobState& state);

/// Of a job in this state, whose recorded steps have come to that verdict.
Verdict verdict_of_job(const JobState& state, Verdict of_steps, bool has_script);

/// Whether Slurm is known to have ended the job, and not the job itself.
bool was_ended_by_slurm(const Evidence& evidence);

/// Why Slurm ended these steps, as a job's state; `running` if it ended no more than them.
JobState state_at_teardown(const Files& files, const std::optional<SlurmAccount>& account);

}  // namespace jobwake
