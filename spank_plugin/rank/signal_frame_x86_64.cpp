#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/signal_frame.hpp"

// The return has no unwind table, nor has the byte before it: unwinders then know it by its instructions.
asm(R"(
  .pushsection .text
  .globl jobwake_on_watched_signal, __restore_rt
  .hidden jobwake_on_watched_signal, __restore_rt
  .type jobwake_on_watched_signal, @function
jobwake_on_watched_signal:
  .cfi_startproc
  endbr64
  mov %rsp, %rcx
  push %rdi; .cfi_adjust_cfa_offset 8
  push %rsi; .cfi_adjust_cfa_offset 8
  push %rdx; .cfi_adjust_cfa_offset 8
  call jobwake_route_signal
  mov %rax, %r11
  mov %rdx, %rcx
  pop %rdx; .cfi_adjust_cfa_offset -8
  pop %rsi; .cfi_adjust_cfa_offset -8
  pop %rdi; .cfi_adjust_cfa_offset -8
  add %rcx, %rsi
  add %rcx, %rdx
  add %rcx, %rsp
  xor %eax, %eax
  jmp *%r11
  .cfi_endproc
  .size jobwake_on_watched_signal, . - jobwake_on_watched_signal

  nop
  .type __restore_rt, @function
__restore_rt:
  movq $15, %rax
  syscall
  .size __restore_rt, . - __restore_rt
  .popsection
)");

namespace jobwake::rank {
namespace {

constexpr uint64_t red_zone_bytes = 128;
constexpr uint64_t float_state_alignment = 64;

/// A write by the kernel grows the stack as the thread's own would, but cannot fault.
bool overwrite(uint64_t address) { return !failed(kernel(SYS_clock_gettime, CLOCK_MONOTONIC, address)); }

}  // namespace

bool is_kernels_frame(const std::byte* frame, const ucontext_t* context) {
  return frame + sizeof(void*) == reinterpret_cast<const std::byte*>(context);
}

bool move_to_own_stack(const std::byte* frame, const ucontext_t& context, ptrdiff_t& shift) {
  const auto start = reinterpret_cast<uint64_t>(frame);
  const auto bottom = reinterpret_cast<uint64_t>(context.uc_stack.ss_sp);
  const uint64_t size = context.uc_stack.ss_size;
  const uint64_t sp = stack_pointer(context);
  if (start - bottom >= size || sp - bottom <= size) return true;

  const uint64_t end = bottom + size;
  const uint64_t distance = (sp - red_zone_bytes - end) & ~(float_state_alignment - 1);
  if (!overwrite(end + distance - sizeof(timespec)) || !overwrite(start + distance)) return false;
  copy_bytes(reinterpret_cast<void*>(start + distance), frame, end - start);
  auto& float_state = reinterpret_cast<ucontext_t*>(start + distance + sizeof(void*))->uc_mcontext.fpregs;
  if (float_state)
    float_state = reinterpret_cast<fpregset_t>(reinterpret_cast<uint64_t>(float_state) + distance);
  shift = static_cast<ptrdiff_t>(distance);
  return true;
}

}  // namespace jobwake::rank
