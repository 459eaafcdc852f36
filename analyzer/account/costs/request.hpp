// What a job asked Slurm for, beside what it needed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace jobwake {

/// Of an array, each need is that of the task with the greatest.
struct Request {
  /// All of the job has been recorded, in one run and with every task of its array. If not, nothing below
  /// counts.
  bool is_whole = false;
  bool is_batch = false;

  bool is_memory_per_cpu = false;
  uint64_t memory_bytes = 0;  ///< For each node or CPU; 0 if unknown.
  /// In the same unit. It is more than was needed: each process counts with its peak for all of its life.
  uint64_t needed_memory_bytes = 0;

  std::optional<uint64_t> time_limit_s;  ///< 0 if there is none; empty if the recordings do not tell.
  uint64_t needed_time_s = 0;
};

/// The time for which a script's sruns have waited for other steps of its own.
struct QueuedSteps {
  uint64_t waited_us = 0;
  uint64_t most_sruns = 0;  ///< At one time, as is the next.
  uint64_t most_steps = 0;
  bool step_takes_all_cpus = false;  ///< Of a node, as is the next.
  bool step_takes_all_memory = false;
  uint64_t step_memory_bytes = 0;  ///< The most that a step needed on a node.
  uint64_t node_memory_bytes = 0;  ///< What the job has on the script's.
};

}  // namespace jobwake
