// Judges a running step for the collector of its first node, which has found that node quiet.
#pragma once

#include "analyzer/jobs/store_choice.hpp"
#include "lib/recording/hang_answer.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

/// Slurm and the other nodes are asked only if the step looks hung in that collector's file.
HangAnswer watch_step(const StoreChoice& choice, const fs::path& spool_file, bool may_cancel);

}  // namespace jobwake
