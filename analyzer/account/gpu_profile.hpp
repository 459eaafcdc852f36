// The part of a profile that is about GPUs.
#pragma once

#include <set>
#include "analyzer/gpu/job_code.hpp"
#include "analyzer/gpu/kernels.hpp"

namespace jobwake {

/// One GPU, over all of a job's steps.
struct GpuUse {
  struct Point {
    uint64_t time_us = 0;  ///< From the job's start to that of a bucket.
    uint32_t busy_percent = 0;
    uint32_t memory_mib = 0;
  };

  std::string node;
  GpuDevice device;            ///< Without its buckets.
  bool driver_loaded = false;  ///< By a profiled process on its node.
  uint64_t peak_memory_bytes = 0;
  std::vector<Point> timeline;
};

struct GpuAmounts {
  uint64_t cpu_us = 0;  ///< Sampled in the launch itself. The others are the tracer's.
  uint64_t count = 0;
  uint64_t graph_count = 0;  ///< Those of `count` that were parts of a graph.
  uint64_t time_ns = 0;
  uint64_t bytes = 0;

  void operator+=(const GpuAmounts& more) {
    cpu_us += more.cpu_us;
    count += more.count;
    graph_count += more.graph_count;
    time_ns += more.time_ns;
    bytes += more.bytes;
  }
  auto weight() const { return std::pair(time_ns, cpu_us); }
};

struct Launch {
  uint32_t node = 0;  ///< In the call tree. Its call site is the line of the program that launches.
  GpuAmounts amounts;
};

/// A kernel, or a kind of copy.
struct GpuOperation {
  std::string name;  ///< A kernel's symbol.
  std::optional<Kernel> kernel;
  std::optional<JobCubin> cubin;  ///< Of those with the kernel, the likeliest to have run.
  bool own = false;               ///< It is in a module that is no vendor's.
  GpuAmounts amounts;
  std::vector<Launch> launches;  ///< The heaviest first.
};

struct GpuProfile {
  std::vector<GpuUse> gpus;
  std::vector<GpuModule> modules;
  std::set<std::string>
      cubins_without_kernels;  ///< Their ids. A linker adds such a one for its own architecture.
  /// Those seen to be launched, the heaviest first; then the rest of the user's own.
  std::vector<GpuOperation> kernels;
  std::vector<GpuOperation> copies;
  bool traced = false;
  uint64_t lost_records = 0;
};

}  // namespace jobwake
