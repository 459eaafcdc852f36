// Adds to the position of a living rank what it waits for, its other processes, and how long it has been
// quiet.
#pragma once

#include "analyzer/diagnose/node_threads.hpp"

namespace jobwake {

/// `members` are the rank's processes.
void follow_waits(const NodeThreads& node, const Member& program, const Members& members, RankPosition& rank);

/// The parent waits for its child, which waits for the parent.
bool is_deadlocked_with(const NodeThreads& node, const Member& parent, const Member& child);

}  // namespace jobwake
