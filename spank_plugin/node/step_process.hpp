// What this node's processes show of the caller's steps.
#pragma once

#include <sys/types.h>

#include <string>

namespace jobwake {

/// `step` is JOB.STEP, or run-PID. Throws unless the pid is still a process of that step, and the caller's.
void check_process_of_step(pid_t pid, const std::string& step);

/// Whether some step of the caller's is profiled without the rank library, and so cannot be asked.
bool has_collector_without_board();

}  // namespace jobwake
