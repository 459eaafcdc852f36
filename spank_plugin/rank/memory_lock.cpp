#include "spank_plugin/rank/memory_lock.hpp"

#include <sys/mman.h>

#include <cerrno>

#include "spank_plugin/rank/connection.hpp"
#include "spank_plugin/rank/mpi/log.hpp"
#include "spank_plugin/rank/proc_lines.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/signal_stacks.hpp"
#include "spank_plugin/rank/strings.hpp"

// The linker defines these at the two ends of the library.
extern "C" {
[[gnu::visibility("hidden")]] extern char __ehdr_start[];
[[gnu::visibility("hidden")]] extern char _end[];
}

namespace jobwake::rank {
namespace {

void for_each_own_range(const auto& visit) {
  visit(
      AddressRange{reinterpret_cast<uint64_t>(__ehdr_start), whole_pages(reinterpret_cast<uint64_t>(_end))});
  visit(board_range());
  visit(annex_range());
  visit(mpi_log_range());
  for (uint32_t block = 0; block < stack_block_count; ++block) visit(stack_block_range(block));
}

/// The kernel joins neighbouring mappings, so one may have parts of both the program's and ours.
void for_each_programs_part(AddressRange mapping, const auto& visit) {
  while (mapping.start < mapping.end) {
    AddressRange next_own{mapping.end, mapping.end};
    for_each_own_range([&](AddressRange own) {
      if (own.end > mapping.start && own.start < next_own.start) next_own = own;
    });
    if (next_own.start > mapping.start) visit(AddressRange{mapping.start, next_own.start});
    mapping.start = next_own.end;
  }
}

bool for_each_programs_range(const auto& visit) {
  return for_each_line("/proc/self/maps", [&](const char* line) {
    constexpr uint64_t kernels_half = uint64_t{1} << 63;
    const uint64_t start = take_hexadecimal(line);
    const uint64_t end = take_hexadecimal(++line);
    if (start < kernels_half) for_each_programs_part({start, end}, visit);
    return true;
  });
}

}  // namespace

bool lock_all_but_ours(int flags) {
  const bool is_valid = (flags & ~(MCL_CURRENT | MCL_FUTURE | MCL_ONFAULT)) == 0;
  if (!is_valid || !(flags & MCL_CURRENT) || !join_step()) return false;
  uint64_t programs_bytes = 0;
  if (!for_each_programs_range([&](AddressRange range) { programs_bytes += range.end - range.start; }))
    return false;

  // This fills nothing. It shows whether a privilege lifts the limit, and whether the kernel knows the flag.
  const long trial = kernel(SYS_mlockall, flags | MCL_ONFAULT);
  const bool fits = programs_bytes <= limit_of(RLIMIT_MEMLOCK);
  const bool on_fault = (flags & MCL_ONFAULT) != 0;
  const bool only_ours_is_in_the_way = fits && (trial == -ENOMEM || (trial == -EINVAL && !on_fault));
  if (failed(trial) && !only_ours_is_in_the_way) return false;

  for_each_own_range([](AddressRange own) { kernel(SYS_munlock, own.start, own.end - own.start); });
  // This goes first, so that what other threads map meanwhile is locked too.
  if (flags & MCL_FUTURE) kernel(SYS_mlockall, flags & ~MCL_CURRENT);
  // As mlockall does, this passes over what cannot be filled, such as a guard page.
  for_each_programs_range([&](AddressRange range) {
    if (on_fault) {
      kernel(SYS_mlock2, range.start, range.end - range.start, MLOCK_ONFAULT);
    } else {
      kernel(SYS_mlock, range.start, range.end - range.start);
    }
  });
  return true;
}

}  // namespace jobwake::rank
