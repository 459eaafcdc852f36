// The slow round through /proc: memory, CPU binding, and whatever the sample source did not report.
#pragma once

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// `unreported_changes`: the source tells of no new mappings or names. Gives the memory of all ranks, in KiB.
uint64_t survey(ProcessTable& table, Recorder& recorder, bool unreported_changes);

}  // namespace jobwake
