// The entry of the rank library's signal handler, as spank_plugin/rank/signal_frame.hpp describes it, and the
// return from a handler.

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
