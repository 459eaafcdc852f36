#include "lib/sys/cpus.hpp"

#include <sched.h>

#include "lib/sys/file.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

// One cpu_set_t is too small for the largest machines; the kernel allows 8,192 CPUs.
using CpuMask = cpu_set_t[8192 / CPU_SETSIZE];

}  // namespace

std::vector<uint32_t> allowed_cpus(pid_t thread) {
  CpuMask mask{};
  std::vector<uint32_t> cpus;
  if (::sched_getaffinity(thread, sizeof mask, mask) != 0) return cpus;
  const size_t count = CPU_COUNT_S(sizeof mask, mask);
  for (uint32_t cpu = 0; cpus.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask)) cpus.push_back(cpu);
  }
  return cpus;
}

uint32_t threads_per_core() {
  const std::string siblings = read_if_there("/sys/devices/system/cpu/cpu0/topology/thread_siblings_list");
  return trim(siblings).empty() ? 0 : static_cast<uint32_t>(parse_ranges(trim(siblings)).size());
}

void run_on_cpus(std::span<const uint32_t> cpus) {
  CpuMask mask{};
  for (const uint32_t cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask);
  ::sched_setaffinity(0, sizeof mask, mask);
}

}  // namespace jobwake
