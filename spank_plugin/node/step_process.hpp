// Proves that a pid from a recording is still a process of that step, and the caller's.
#pragma once

#include <sys/types.h>

#include <string>

namespace jobwake {

/// `step` is JOB.STEP, or run-PID. Throws, saying why, unless it is.
void check_process_of_step(pid_t pid, const std::string& step);

}  // namespace jobwake
