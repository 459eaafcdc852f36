// The slow round through /proc: memory, CPU binding, and whatever the sample source did not report.
#pragma once

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

void survey(ProcessTable& table, Recorder& recorder);

}  // namespace jobwake
