// Follows a blocked thread's wait from one thread and process of a node to the next.
#pragma once

#include "analyzer/diagnose/node_threads.hpp"

namespace jobwake {

/// What the collector has recorded of a thread's wait, with what its frames add to that.
struct ThreadWait {
  Blocker awaited;
  std::vector<const Thread*> targets;  ///< Those of `awaited` that were there.
};
ThreadWait wait_of(const NodeThreads& node, const Thread& thread);

/// It is that of an srun which Slurm has refused a step for now. That asks again whenever another step ends.
bool awaits_step(const NodeThreads& node, const Thread& thread);

/// Whether any thread of a target's process could end such a wait.
bool is_wait_for_process(Blocker::Kind kind);

/// `program` is that of the rank which the chain is told of.
ProcessThread describe_thread(const NodeThreads& node, const Thread& thread, const Member& program);
WaitChain follow_wait(const NodeThreads& node, const Thread& first, const Member& program);

}  // namespace jobwake
