// The CPU time of threads that came and went between two of the collector's looks.
#pragma once

#include "lib/recording/recording.hpp"

namespace jobwake {

/// What the kernel has counted for a task's family beyond its threads' own times, they used unobserved. This
/// turns that much of their unobserved time into running time, in proportion.
void account_for_unobserved_cpu(Recording& recording);

}  // namespace jobwake
