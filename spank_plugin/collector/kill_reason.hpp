// Before release 23.02, Slurm tells a node nothing of the time limit, and without accounting it forgets a job
// within minutes. A time limit would then look like scancel for good, so a killed step's first node asks.
#pragma once

#include "lib/recording/recording.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// The job's state, if this node has to ask for it and gets a quick answer; else empty.
std::string ask_why_killed(const Assignment& assignment, const Recording& recording);

}  // namespace jobwake
