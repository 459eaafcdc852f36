#include "spank_plugin/launch/forwarded_events.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/perf_event.h>

#include "lib/sys/cgroup.hpp"
#include "lib/sys/file.hpp"

namespace jobwake {

namespace {

/// Slurm's group for the user's processes of this task's step. Empty if it is in none.
fs::path step_group_of(const Task& task) {
  const std::string membership = read_if_there(fmt::format("/proc/{}/cgroup", task.pid));
  for (const Cgroup& group : cgroups_of("perf_event", membership, "/sys/fs/cgroup")) {
    const fs::path& directory = group.directory;
    if (directory.filename() == "user" && directory.parent_path().filename().native().starts_with("step_"))
      return directory;
  }
  return {};
}

/// In C: `bpf_perf_event_output(context, &map, BPF_F_CURRENT_CPU, &zero, 8); return 0;`. The receiver adds
/// the registers and the stack.
Fd load_forwarder(const Fd& map, const ExcerptMaps* excerpts) {
  constexpr bpf::Memory zero{bpf::frame, -8};
  bpf::Program program;
  if (excerpts) add_excerpts(program, *excerpts);
  program.store(zero, 0);
  program.set_map(bpf::r2, map);
  program.set_word(bpf::r3, BPF_F_CURRENT_CPU);
  program.set_address(bpf::r4, zero);
  program.compute(BPF_MOV, bpf::r5, sizeof(uint64_t));
  program.call(BPF_FUNC_perf_event_output);
  program.exit_with(0);
  return program.load_into_kernel();
}

}  // namespace

std::optional<ForwardedEvents> open_forwarded_events(std::span<const Task> tasks,
                                                     std::span<const uint32_t> cpus, const PerfEvents& events,
                                                     const std::optional<ExcerptMaps>& excerpts) {
  const fs::path directory = step_group_of(tasks.front());
  if (!std::ranges::all_of(tasks, [&](const Task& task) { return step_group_of(task) == directory; }))
    return std::nullopt;
  const Fd group(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!group) return std::nullopt;

  ForwardedEvents opened;
  for (const uint32_t cpu : cpus) opened.receivers.push_back(events.try_receiver(group, cpu));
  opened.map = bpf::make_event_map(cpus, opened.receivers);
  Fd forwarder = load_forwarder(opened.map, excerpts ? &*excerpts : nullptr);
  if (!forwarder) forwarder = load_forwarder(opened.map, nullptr);
  for (const Task& task : tasks) {
    const Fd& sampler = opened.samplers.emplace_back(events.try_sampler(static_cast<pid_t>(task.pid)));
    if (!bpf::attach(forwarder, sampler)) return std::nullopt;
  }
  return opened;
}

}  // namespace jobwake
