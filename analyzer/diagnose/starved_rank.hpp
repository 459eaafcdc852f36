// The memory of a rank that was killed for lack of it.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// Over time, up to its peak. The kernel's figure at the kill is the last point if no survey saw as much.
std::vector<MemoryPoint> memory_curve(const Recording& recording, const RankPosition& rank, uint64_t kill_us);

/// What a process had reserved beyond its peak.
uint64_t untouched_bytes(const Recording& recording, uint32_t process);

}  // namespace jobwake
