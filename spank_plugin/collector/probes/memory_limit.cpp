#include "spank_plugin/collector/probes/memory_limit.hpp"

#include <fcntl.h>
#include <sys/sysinfo.h>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Version 1 writes "no limit" as a number above this.
constexpr uint64_t unlimited_bytes = uint64_t{1} << 60;

Fd open_in(const Cgroup& group, const char* name) {
  return Fd(::open((group.directory / name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string reread(const Fd& fd) {
  char text[8192];
  return {text, static_cast<size_t>(std::max<ssize_t>(0, ::pread(fd.get(), text, sizeof text, 0)))};
}

std::optional<uint64_t> number_in(const Fd& fd) { return parse_number<uint64_t>(trim(reread(fd))); }

uint64_t excess(uint64_t bytes, uint64_t over) { return bytes - std::min(bytes, over); }

uint64_t swap_limit_of(const Cgroup& group, uint64_t limit_bytes) {
  const fs::path swappiness =
      group.version_1 ? group.directory / "memory.swappiness" : "/proc/sys/vm/swappiness";
  if (trim(read_if_there(swappiness)) == "0") return 0;
  if (!group.version_1) return number_in(open_in(group, "memory.swap.max")).value_or(unlimited_bytes);
  return excess(number_in(open_in(group, "memory.memsw.limit_in_bytes")).value_or(unlimited_bytes),
                limit_bytes);
}

}  // namespace

std::vector<MemoryLimit> MemoryLimit::all_of(std::string_view membership, const fs::path& cgroup_root) {
  std::vector<MemoryLimit> limits;
  for (const Cgroup& group : cgroups_of("memory", membership, cgroup_root)) {
    const auto bytes = number_in(open_in(group, group.version_1 ? "memory.limit_in_bytes" : "memory.max"));
    if (bytes && *bytes < unlimited_bytes) limits.push_back(MemoryLimit(group, *bytes));
  }
  return limits;
}

MemoryLimit::MemoryLimit(const Cgroup& group, uint64_t bytes)
    : bytes_(bytes),
      version_1_(group.version_1),
      swap_limit_bytes_(swap_limit_of(group, bytes)),
      usage_(open_in(group, version_1_ ? "memory.usage_in_bytes" : "memory.current")),
      statistics_(open_in(group, "memory.stat")),
      kernel_usage_(open_in(group, "memory.kmem.usage_in_bytes")),
      swap_usage_(open_in(group, version_1_ ? "memory.memsw.usage_in_bytes" : "memory.swap.current")) {}

/// Cached files, and the kernel's caches of names and inodes.
uint64_t MemoryLimit::reclaimable_bytes() const {
  const std::string statistics = reread(statistics_);
  const auto bytes_of = [&](std::string_view key) { return field_number(statistics, key); };
  if (!version_1_)
    return bytes_of("active_file ") + bytes_of("inactive_file ") + bytes_of("slab_reclaimable ");
  // Version 1 has one figure for the kernel's memory. What stays of it is page tables, a word for each
  // page, and what the tasks themselves take with their stacks and perf's events.
  constexpr uint64_t bytes_per_byte_of_page_table = 512;
  constexpr uint64_t bytes_of_tasks = uint64_t{2} << 20;
  const uint64_t staying = bytes_of("total_rss ") / bytes_per_byte_of_page_table + bytes_of_tasks;
  return bytes_of("total_active_file ") + bytes_of("total_inactive_file ") +
         excess(number_in(kernel_usage_).value_or(0), staying);
}

uint64_t MemoryLimit::free_swap_bytes() const {
  struct sysinfo node {};
  if (swap_limit_bytes_ == 0 || ::sysinfo(&node) != 0 || node.freeswap == 0) return 0;
  const uint64_t counted_with_it = version_1_ ? number_in(usage_).value_or(0) : 0;
  const uint64_t swapped = excess(number_in(swap_usage_).value_or(0), counted_with_it);
  return std::min<uint64_t>(node.freeswap * node.mem_unit, excess(swap_limit_bytes_, swapped));
}

uint64_t MemoryLimit::bytes_left(uint64_t enough) const {
  const uint64_t used_before = number_in(usage_).value_or(0);
  if (used_before + enough <= bytes_) return enough;
  const uint64_t reclaimable = reclaimable_bytes();
  // Cache that is dropped between two readings must not pass for memory in use.
  const uint64_t used = std::min(used_before, number_in(usage_).value_or(0));
  return std::min(enough, excess(bytes_, excess(used, reclaimable)) + free_swap_bytes());
}

}  // namespace jobwake
