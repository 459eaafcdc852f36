// Opens the sampling events of tasks that have yet to exec.
#pragma once

#include <linux/perf_event.h>

#include <span>
#include <stdexcept>

#include "lib/sys/handles.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// Perf events are not to be had for this step.
struct PerfRefused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline uint64_t period_ns(const Settings& settings) { return 1'000'000'000 / settings.hz; }

/// Those that any of them may use.
std::vector<uint32_t> cpus_of(std::span<const Task> tasks);

/// The CPUs on which each task is sampled: all of the step's, since a program may bind itself anew, or
/// only its own if that would take more than `max_events` events. Throws if even that takes too many.
std::vector<std::vector<uint32_t>> plan_event_cpus(std::span<const Task> tasks, size_t max_events);

class PerfEvents {
 public:
  explicit PerfEvents(const Settings& settings);

  /// An event that starts at the task's exec and that its threads and children inherit.
  /// Throws, naming the setting to change, if the kernel refuses.
  Fd open(pid_t task, uint32_t cpu);

  /// Likewise, a count of their CPU time. `inherit_stat` would give each thread's, but has an exiting thread
  /// write to the rings of other CPUs, which wrecks them.
  Fd open_counter(pid_t task);

  /// The two kinds of `ForwardedEvents`. None if the kernel refuses.
  Fd try_sampler(pid_t task) const;
  Fd try_receiver(const Fd& cgroup, uint32_t cpu) const;

  /// It takes no samples, and writes what a BPF program gives it on that CPU. None if the kernel refuses.
  static Fd try_excerpt_writer(uint32_t cpu);

  const Sampling& sampling() const { return sampling_; }

 private:
  perf_event_attr event_with_ring() const;
  Fd open_event(perf_event_attr event, pid_t task, int cpu);

  Sampling sampling_;
  uint32_t stack_bytes_;
};

}  // namespace jobwake
