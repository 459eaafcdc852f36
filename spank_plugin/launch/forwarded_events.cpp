#include "spank_plugin/launch/forwarded_events.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/bpf.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <cstring>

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

/// The kernel refuses a request whose unused bytes are not zero.
long ask_bpf(bpf_cmd command, const auto& fill) {
  bpf_attr request;
  std::memset(&request, 0, sizeof request);
  fill(request);
  return ::syscall(SYS_bpf, command, &request, sizeof request);
}

Fd make_map(uint32_t cpu_count) {
  return Fd(static_cast<int>(ask_bpf(BPF_MAP_CREATE, [&](bpf_attr& request) {
    request.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
    request.key_size = request.value_size = sizeof(uint32_t);
    request.max_entries = cpu_count;
  })));
}

bool put_in_map(const Fd& map, uint32_t cpu, const Fd& receiver) {
  const int descriptor = receiver.get();
  return ask_bpf(BPF_MAP_UPDATE_ELEM, [&](bpf_attr& request) {
           request.map_fd = map.get();
           request.key = reinterpret_cast<uint64_t>(&cpu);
           request.value = reinterpret_cast<uint64_t>(&descriptor);
         }) == 0;
}

/// In C: `bpf_perf_event_output(context, &map, BPF_F_CURRENT_CPU, &zero, 8); return 0;`. The receiver adds
/// the registers and the stack.
Fd load_forwarder(const Fd& map) {
  constexpr int word = 8;
  const std::array<bpf_insn, 10> program{{
      {BPF_ST | BPF_MEM | BPF_DW, BPF_REG_10, 0, -word, 0},
      {BPF_LD | BPF_IMM | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0, map.get()},
      {},
      {BPF_ALU | BPF_MOV, BPF_REG_3, 0, 0, static_cast<int32_t>(BPF_F_CURRENT_CPU)},
      {BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_4, BPF_REG_10, 0, 0},
      {BPF_ALU64 | BPF_ADD, BPF_REG_4, 0, 0, -word},
      {BPF_ALU64 | BPF_MOV, BPF_REG_5, 0, 0, word},
      {BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_perf_event_output},
      {BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, 0},
      {BPF_JMP | BPF_EXIT, 0, 0, 0, 0},
  }};
  return Fd(static_cast<int>(ask_bpf(BPF_PROG_LOAD, [&](bpf_attr& request) {
    request.prog_type = BPF_PROG_TYPE_PERF_EVENT;
    request.insns = reinterpret_cast<uint64_t>(program.data());
    request.insn_cnt = program.size();
    request.license = reinterpret_cast<uint64_t>("GPL");
  })));
}

}  // namespace

std::optional<ForwardedEvents> open_forwarded_events(std::span<const Task> tasks,
                                                     std::span<const uint32_t> cpus,
                                                     const PerfEvents& events) {
  const fs::path directory = step_group_of(tasks.front());
  if (!std::ranges::all_of(tasks, [&](const Task& task) { return step_group_of(task) == directory; }))
    return std::nullopt;
  const Fd group(::open(directory.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!group) return std::nullopt;

  ForwardedEvents opened{make_map(std::ranges::max(cpus) + 1)};
  const Fd forwarder = load_forwarder(opened.map);
  if (!forwarder) return std::nullopt;
  for (const uint32_t cpu : cpus) {
    if (!put_in_map(opened.map, cpu, opened.receivers.emplace_back(events.try_receiver(group, cpu))))
      return std::nullopt;
  }
  for (const Task& task : tasks) {
    const Fd& sampler = opened.samplers.emplace_back(events.try_sampler(static_cast<pid_t>(task.pid)));
    if (::ioctl(sampler.get(), PERF_EVENT_IOC_SET_BPF, forwarder.get()) != 0) return std::nullopt;
  }
  return opened;
}

}  // namespace jobwake
