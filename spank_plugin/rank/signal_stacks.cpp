#include "spank_plugin/rank/signal_stacks.hpp"

#include <sys/mman.h>

#include <bit>

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/threads.hpp"

namespace jobwake::rank {
namespace {

static_assert(max_threads == 1U << stack_block_count);

/// The program's own handlers may come to run on it too. Pages that are never touched cost nothing.
constexpr uint64_t signal_stack_bytes = uint64_t{256} << 10;
/// The stacks may take one part in this many of `ulimit -v` and of `ulimit -d`.
constexpr uint64_t stacks_share = 128;

/// Most processes have one thread, and this saves them a mapping.
JOBWAKE_LARGE alignas(64) std::byte first_stack[signal_stack_bytes];
constinit std::atomic<uint64_t> stack_blocks[stack_block_count]{};

uint32_t block_of(uint32_t place) { return std::bit_width(place) - 1; }

/// With a guard page at its start.
uint64_t block_bytes(uint32_t block) { return arch::page_bytes + (signal_stack_bytes << block); }

bool has_room_for(uint32_t block) {
  const uint64_t with_earlier_blocks = 2 * block_bytes(block);
  return with_earlier_blocks <= limit_of(RLIMIT_AS) / stacks_share &&
         with_earlier_blocks <= limit_of(RLIMIT_DATA) / stacks_share;
}

/// After mlockall(MCL_FUTURE) a new mapping is locked, but one that grows stays as it is. 0 on failure.
uint64_t map_unlocked(uint64_t bytes) {
  const long seed = kernel(SYS_mmap, 0, arch::page_bytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
  if (failed(seed)) return 0;
  kernel(SYS_munlock, seed, arch::page_bytes);
  // A stack's one page in use would otherwise take 2 MiB.
  kernel(SYS_madvise, seed, arch::page_bytes, MADV_NOHUGEPAGE);
  const long address = kernel(SYS_mremap, seed, arch::page_bytes, bytes, MREMAP_MAYMOVE);
  if (failed(address)) {
    kernel(SYS_munmap, seed, arch::page_bytes);
    return 0;
  }
  if (failed(kernel(SYS_mprotect, address + arch::page_bytes, bytes - arch::page_bytes,
                    PROT_READ | PROT_WRITE))) {
    kernel(SYS_munmap, address, bytes);
    return 0;
  }
  return address;
}

void map_block(uint32_t block) {
  const uint64_t address = has_room_for(block) ? map_unlocked(block_bytes(block)) : 0;
  uint64_t none = 0;
  if (address != 0 && !stack_blocks[block].compare_exchange_strong(none, address))
    kernel(SYS_munmap, address, block_bytes(block));
}

/// Null unless its block is mapped.
void* stack_of(uint32_t place) {
  if (place == 0) return first_stack;
  const uint64_t start = stack_blocks[block_of(place)];
  if (start == 0) return nullptr;
  return reinterpret_cast<void*>(start + arch::page_bytes +
                                 (place - std::bit_floor(place)) * signal_stack_bytes);
}

}  // namespace

bool provide_signal_stack(uint32_t place) {
  stack_t current;
  if (failed(kernel(SYS_sigaltstack, 0, &current))) return false;
  if (!(current.ss_flags & SS_DISABLE)) return true;
  if (!stack_of(place)) map_block(block_of(place));
  const stack_t ours{stack_of(place), 0, signal_stack_bytes};
  if (!ours.ss_sp) post_aside(board::Aside::Reason::no_room_for_stacks);
  return ours.ss_sp && !failed(kernel(SYS_sigaltstack, &ours, 0));
}

bool leave_signal_stack(uint32_t place) {
  stack_t current;
  const stack_t none{nullptr, SS_DISABLE, 0};
  const bool has_ours = !failed(kernel(SYS_sigaltstack, 0, &current)) && current.ss_sp == stack_of(place);
  return !has_ours || !failed(kernel(SYS_sigaltstack, &none, 0));
}

AddressRange stack_block_range(uint32_t block) {
  const uint64_t start = stack_blocks[block];
  return {start, start == 0 ? 0 : start + block_bytes(block)};
}

}  // namespace jobwake::rank
