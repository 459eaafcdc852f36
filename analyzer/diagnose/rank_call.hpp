// Finds the call in which a rank waits for other ranks, whichever of its threads makes it.
#pragma once

#include "analyzer/diagnose/node_threads.hpp"

namespace jobwake {

/// Puts the thread that speaks for the rank first, with that call as its stack's end.
void find_call_of_rank(const NodeThreads& node, const Member& program, RankPosition& rank);

}  // namespace jobwake
