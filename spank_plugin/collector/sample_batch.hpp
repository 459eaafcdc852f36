// The steps by which one round's samples become call paths in the recording, in their order.
#pragma once

#include <span>

#include "spank_plugin/collector/track/cadence.hpp"
#include "spank_plugin/collector/track/sample.hpp"
#include "spank_plugin/collector/worker_pool.hpp"

namespace jobwake {

/// Tells each thread's watch of its samples, and drops those of programs that are left alone.
void note_samples(std::vector<Sample>& samples, const ProcessTable& table, Duration period);

/// For the processes that have run, and so may have compiled more.
void learn_jit_code(std::span<Sample> samples, ProcessTable& table);

/// On a worker: unwinds the samples of its CPUs, each from its own copy of the stack.
void unwind_samples(std::span<Sample> samples, const WorkerPool& pool, size_t worker, Unwinder& unwinder);

/// Adds what only the live process has: the callers beyond the copy, and Python's frames.
void complete_samples(std::span<Sample> samples, Cadence cadence, WorkerPool& pool,
                      std::span<Unwinder> unwinders);

/// Gives each its `recorded_path`.
void add_samples(std::span<Sample> samples, Recorder& recorder, Unwinder& unwinder);

}  // namespace jobwake
