// A cheap first sign of a hang, from what the collector knows anyway.
#pragma once

#include "spank_plugin/collector/record/recorder.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// For how long the busiest process of each rank on this node has shown no progress. 0 if there is no rank.
Duration quiet_time_of_node(const ProcessTable& table, const Recorder& recorder);

/// A batch script then leaves the watching to its steps.
bool runs_srun(const ProcessTable& table);

}  // namespace jobwake
