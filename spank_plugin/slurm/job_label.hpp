// A job's id as squeue prints it. A job inherits the variables of the job that submitted it, so none of them
// is believed unless it names this very job.
#pragma once

#include <slurm/spank.h>

#include "spank_plugin/launch/assignment.hpp"

namespace jobwake {

/// 123, 123_4 or 123+1, in slurmstepd or in srun.
std::string job_label(spank_t spank, const Environment& environment);

/// Slurm tells only the batch step which array task a job is. This passes that on to the steps that its
/// script starts. It does nothing in other steps and other jobs.
void pass_on_array_task(spank_t spank);

}  // namespace jobwake
