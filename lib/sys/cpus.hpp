// CPU affinity as lists of CPU numbers.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <span>
#include <vector>

namespace jobwake {

/// The CPUs that a thread may run on, ascending; none if it is gone. 0 is the calling thread.
std::vector<uint32_t> allowed_cpus(pid_t thread);

/// The hardware threads of the first core; 0 if the kernel does not say.
uint32_t threads_per_core();

/// Confines the calling thread, if its cpuset allows that.
void run_on_cpus(std::span<const uint32_t> cpus);

}  // namespace jobwake
