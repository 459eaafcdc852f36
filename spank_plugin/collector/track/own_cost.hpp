// What the collector itself costs the job.
#pragma once

#include "lib/recording/step_records.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

/// Of the collector's children that have ended.
Duration children_cpu_time();

class OwnCost {
 public:
  /// Puts the CPU time and the peak of memory into `progress`, and measures the memory now.
  void measure(Progress& progress);
  void measure_memory();
  /// What the kernel cannot reclaim, as last measured.
  uint64_t memory_bytes() const { return memory_bytes_; }

 private:
  uint64_t memory_bytes_ = 0;
};

}  // namespace jobwake
