// The rank library's variadic exports. C++ cannot pass such a call on as it is, so each saves the arguments
// as an `arch::VariadicCall`, calls jobwake_before_NAME with it, and jumps to the function that this returns.

asm(R"(
  .macro variadic_export name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
  endbr64
  sub $200, %rsp; .cfi_adjust_cfa_offset 200
  mov %rdi, 0(%rsp); mov %rsi, 8(%rsp); mov %rdx, 16(%rsp); mov %rcx, 24(%rsp); mov %r8, 32(%rsp); mov %r9, 40(%rsp)
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups %xmm\number, 48+16*\number(%rsp)
  .endr
  lea 208(%rsp), %r11
  mov %r11, 176(%rsp)
  mov %rax, 184(%rsp)
  mov %rsp, %rdi
  call jobwake_before_\name
  mov %rax, %r11
  mov 0(%rsp), %rdi; mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %rcx; mov 32(%rsp), %r8; mov 40(%rsp), %r9
  .irp number, 0, 1, 2, 3, 4, 5, 6, 7
  movups 48+16*\number(%rsp), %xmm\number
  .endr
  mov 184(%rsp), %rax
  add $200, %rsp; .cfi_adjust_cfa_offset -200
  jmp *%r11
  .cfi_endproc
  .size \name, . - \name
  .endm

  .pushsection .text
  variadic_export printf
  variadic_export __printf_chk
  variadic_export fprintf
  variadic_export __fprintf_chk
  .popsection
)");
