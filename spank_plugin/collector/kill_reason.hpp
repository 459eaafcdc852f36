// Why Slurm has ended a step. Without accounting it forgets a job within minutes, and a time limit would then
// look like scancel for good. slurmstepd's log mostly tells; where it does not, the step's first node asks.
#pragma once

#include "lib/recording/recording.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// The job's state; empty if the step ended by itself, or if this node cannot tell.
std::string ask_why_killed(const Assignment& assignment, const Recording& recording);

}  // namespace jobwake
