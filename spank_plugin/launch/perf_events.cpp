#include "spank_plugin/launch/perf_events.hpp"

#include <sys/syscall.h>

#include <ctime>
#include <set>

#include "lib/sys/error.hpp"
#include "spank_plugin/protocol/perf_layout.hpp"

namespace jobwake {
namespace {

/// PERF_FORMAT_LOST, which Linux has since 6.0.
constexpr uint64_t format_with_lost = 1U << 4;

perf_event_attr inherited_task_clock() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_TASK_CLOCK;
  event.disabled = event.enable_on_exec = event.inherit = true;
  event.sample_id_all = event.use_clockid = event.exclude_hv = true;
  event.clockid = CLOCK_MONOTONIC;
  return event;
}

/// None, with errno set, if the kernel refuses.
Fd try_event(perf_event_attr event, int target, int cpu, unsigned long flags) {
  Fd fd(static_cast<int>(
      ::syscall(SYS_perf_event_open, &event, target, cpu, -1, flags | PERF_FLAG_FD_CLOEXEC)));
  if (fd || errno != EINVAL || event.read_format == 0) return fd;
  event.read_format = 0;
  return try_event(event, target, cpu, flags);
}

}  // namespace

std::vector<uint32_t> cpus_of(std::span<const Task> tasks) {
  std::set<uint32_t> all;
  for (const Task& task : tasks) all.insert(task.cpus.begin(), task.cpus.end());
  return {all.begin(), all.end()};
}

std::vector<std::vector<uint32_t>> plan_event_cpus(std::span<const Task> tasks, size_t max_events) {
  const std::vector<uint32_t> all = cpus_of(tasks);
  std::vector<std::vector<uint32_t>> own;
  size_t own_events = 0;
  for (const Task& task : tasks) {
    own.push_back(task.cpus);
    own_events += task.cpus.size();
  }
  if (tasks.size() * all.size() <= max_events) return {tasks.size(), all};
  if (own_events > max_events) {
    throw PerfRefused(fmt::format(
        "{} tasks on {} CPUs need {} perf events, more than [collector] max_events; bind the tasks with "
        "--cpu-bind",
        tasks.size(), all.size(), own_events));
  }
  return own;
}

PerfEvents::PerfEvents(const Settings& settings)
    : sampling_{period_ns(settings), true, settings.source}, stack_bytes_(settings.stack_copy_kib * 1024) {}

perf_event_attr PerfEvents::event_with_ring() const {
  perf_event_attr event = inherited_task_clock();
  event.sample_period = sampling_.period_ns;
  event.sample_type = perf_layout::sample_type;
  event.sample_regs_user = arch::perf_register_mask;
  event.sample_stack_user = stack_bytes_;
  event.read_format = format_with_lost;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = true;
  return event;
}

Fd PerfEvents::open(pid_t task, uint32_t cpu) {
  return open_event(event_with_ring(), task, static_cast<int>(cpu));
}

Fd PerfEvents::try_sampler(pid_t task) const {
  perf_event_attr event = inherited_task_clock();
  event.sample_period = sampling_.period_ns;
  return try_event(event, task, -1, 0);
}

Fd PerfEvents::try_receiver(const Fd& cgroup, uint32_t cpu) const {
  perf_event_attr event = event_with_ring();
  event.config = PERF_COUNT_SW_BPF_OUTPUT;
  event.sample_period = 1;
  event.disabled = event.enable_on_exec = event.inherit = false;
  return try_event(event, cgroup.get(), static_cast<int>(cpu), PERF_FLAG_PID_CGROUP);
}

Fd PerfEvents::try_excerpt_writer(uint32_t cpu) {
  perf_event_attr event = inherited_task_clock();
  event.config = PERF_COUNT_SW_BPF_OUTPUT;
  event.sample_period = 1;
  event.sample_type = perf_layout::excerpt_type;
  event.disabled = event.enable_on_exec = event.inherit = false;
  return try_event(event, -1, static_cast<int>(cpu), 0);
}

Fd PerfEvents::open_counter(pid_t task) { return open_event(inherited_task_clock(), task, -1); }

Fd PerfEvents::open_event(perf_event_attr event, pid_t task, int cpu) {
  for (;;) {
    event.exclude_kernel = !sampling_.includes_kernel;
    if (Fd fd = try_event(event, task, cpu, 0)) return fd;
    const bool forbidden = errno == EACCES || errno == EPERM;
    if (forbidden && sampling_.includes_kernel) {
      sampling_.includes_kernel = false;
    } else {
      throw PerfRefused(fmt::format("the kernel refuses perf events ({}{})",
                                    std::generic_category().message(errno),
                                    forbidden ? "; kernel.perf_event_paranoid must be 2 or less" : ""));
    }
  }
}

}  // namespace jobwake
