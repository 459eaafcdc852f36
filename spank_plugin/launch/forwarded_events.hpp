// Samples a step on many CPUs with one inherited event for each task, since the kernel copies every such
// event for each new thread. That event can have no ring, so a BPF program forwards its samples to the ring
// of their CPU. Only root may set this up.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/recording/step_records.hpp"
#include "spank_plugin/launch/excerpt_program.hpp"
#include "spank_plugin/launch/perf_events.hpp"

namespace jobwake {

struct ForwardedEvents {
  /// Its entries go when it is closed.
  Fd map;
  /// One for each CPU. They take no samples themselves, but tell of the forks, execs and mappings in the
  /// step's cgroup.
  std::vector<Fd> receivers;
  /// One for each task. They count its family's CPU time, too.
  std::vector<Fd> samplers;
};

/// Empty unless Slurm has put the tasks in a cgroup of version 2, and the kernel allows all of it.
std::optional<ForwardedEvents> open_forwarded_events(std::span<const Task> tasks,
                                                     std::span<const uint32_t> cpus, const PerfEvents& events,
                                                     const std::optional<ExcerptMaps>& excerpts);

}  // namespace jobwake
