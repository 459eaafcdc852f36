#include "spank_plugin/rank/signal_frame.hpp"

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {
namespace {

/// A write by the kernel grows the stack as the thread's own would, but cannot fault.
bool overwrite(uint64_t address) { return !failed(kernel(SYS_clock_gettime, CLOCK_MONOTONIC, address)); }

}  // namespace

bool is_kernels_frame(const std::byte* frame, const ucontext_t* context) {
  return frame + arch::context_offset_in_signal_frame == reinterpret_cast<const std::byte*>(context);
}

bool move_to_own_stack(const std::byte* frame, const ucontext_t& context, ptrdiff_t& shift) {
  const auto start = reinterpret_cast<uint64_t>(frame);
  const auto bottom = reinterpret_cast<uint64_t>(context.uc_stack.ss_sp);
  const uint64_t size = context.uc_stack.ss_size;
  const uint64_t sp = arch::stack_pointer(context);
  if (start - bottom >= size || sp - bottom <= size) return true;

  const uint64_t end = bottom + size;
  const uint64_t distance = (sp - arch::red_zone_bytes - end) & ~(arch::signal_frame_alignment - 1);
  if (!overwrite(end + distance - sizeof(timespec)) || !overwrite(start + distance)) return false;
  arch::copy_bytes(reinterpret_cast<void*>(start + distance), frame, end - start);
  auto* copy = reinterpret_cast<ucontext_t*>(start + distance + arch::context_offset_in_signal_frame);
  arch::relocate_context(*copy, distance);
  shift = static_cast<ptrdiff_t>(distance);
  return true;
}

}  // namespace jobwake::rank
