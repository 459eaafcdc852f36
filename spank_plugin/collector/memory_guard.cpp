#include "spank_plugin/collector/memory_guard.hpp"

#include <fcntl.h>

#include "lib/sys/cgroup.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr uint64_t margin_bytes = uint64_t{12} << 20;
/// About as fast as a few ranks can touch new pages.
constexpr uint64_t fastest_growth_bytes_per_ms = uint64_t{4} << 20;
/// Version 1 writes "no limit" as a number above this.
constexpr uint64_t unlimited_bytes = uint64_t{1} << 60;

Fd open_in(const fs::path& directory, const char* name) {
  return Fd(::open((directory / name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string reread(const Fd& fd) {
  char text[8192];
  return {text, static_cast<size_t>(std::max<ssize_t>(0, ::pread(fd.get(), text, sizeof text, 0)))};
}

std::optional<uint64_t> number_in(const Fd& fd) { return parse_number<uint64_t>(trim(reread(fd))); }

}  // namespace

MemoryGuard::MemoryGuard(std::string_view membership, const fs::path& cgroup_root) {
  for (const auto& [directory, version_1] : memory_cgroups(membership, cgroup_root)) {
    const auto limit = number_in(open_in(directory, version_1 ? "memory.limit_in_bytes" : "memory.max"));
    if (!limit || *limit >= unlimited_bytes) continue;
    limits_.push_back({*limit, open_in(directory, version_1 ? "memory.usage_in_bytes" : "memory.current"),
                       open_in(directory, "memory.stat"), version_1 ? "total_" : ""});
    next_check_ = Instant();
  }
}

uint64_t MemoryGuard::bytes_left(uint64_t enough) const {
  uint64_t least_left = enough;
  for (const Limit& limit : limits_) {
    uint64_t used = number_in(limit.usage).value_or(0);
    if (used + least_left <= limit.bytes) continue;
    // The kernel gives up cached files before it kills.
    const std::string statistics = reread(limit.statistics);
    for (const char* cache : {"active_file ", "inactive_file "})
      used -= std::min(used, field_number(statistics, limit.key_prefix + cache));
    least_left = std::min(least_left, limit.bytes - std::min(limit.bytes, used));
  }
  return least_left;
}

bool MemoryGuard::too_close(Instant now, uint64_t own_bytes) {
  if (now < next_check_) return false;
  constexpr Duration longest_interval = 100ms;
  const uint64_t least_left = bytes_left(fastest_growth_bytes_per_ms * (longest_interval / 1ms));
  next_check_ = now + std::max<Duration>(2ms, 1ms * (least_left / fastest_growth_bytes_per_ms));
  return least_left < own_bytes + margin_bytes;
}

}  // namespace jobwake
