#include "spank_plugin/collector/sources/perf/ring_allowance.hpp"

#include <sys/syscall.h>

#include <bit>
#include <utility>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// Enough to fill a gigabyte. A site that allows more has room for the collector's rings and the job's.
constexpr size_t most_rings = 19;

size_t allowed_pages() {
  const auto kib = parse_number<size_t>(trim(read_if_there("/proc/sys/kernel/perf_event_mlock_kb")));
  return kib.value_or(0) * 1024 / ::getpagesize() * ::sysconf(_SC_NPROCESSORS_ONLN);
}

Fd open_idle_event() {
  perf_event_attr event{};
  event.size = sizeof event;
  event.type = PERF_TYPE_SOFTWARE;
  event.config = PERF_COUNT_SW_DUMMY;
  event.disabled = event.exclude_kernel = event.exclude_hv = true;
  return Fd(static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC)));
}

}  // namespace

RingAllowance RingAllowance::open() {
  RingAllowance allowance;
  for (size_t count = 0; count < most_rings; ++count) {
    if (Fd event = open_idle_event()) allowance.events_.push_back(std::move(event));
  }
  return allowance;
}

std::vector<Ring> RingAllowance::fill() const {
  std::vector<Ring> rings;
  size_t pages = allowed_pages();
  // Root's processes may lock what they like.
  if (::geteuid() == 0 || std::cmp_greater_equal(std::bit_width(pages), most_rings)) return rings;
  for (const Fd& event : events_) {
    if (pages == 0) break;
    // A ring has one page, and a power of two of them for its data.
    const size_t data_pages = std::bit_floor(pages - 1);
    if (auto ring = Ring::map(event, data_pages * ::getpagesize())) rings.push_back(std::move(*ring));
    pages -= 1 + data_pages;
  }
  return rings;
}

}  // namespace jobwake
