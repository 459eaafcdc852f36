// The stubs that the rank library puts into a program's tables of imports in place of MPI's functions.
//
// Stub N of the first row calls jobwake_call_mpi with N and an `arch::WordCall`. One of the second row is for
// a Fortran binding, which will call MPI's C function itself: it notes its caller in jobwake_fortran_caller,
// and jumps to jobwake_fortran_targets[N].

asm(R"(
  .macro stub_row name, common
  .globl \name
  .hidden \name
  .type \name, @function
  .balign 16
\name:
  .cfi_startproc
  .set stub_number, 0
  .rept 256
  endbr64
  mov $stub_number, %r11d
  jmp \common
  .balign 16
  .set stub_number, stub_number + 1
  .endr
  .endm

  .pushsection .text
  stub_row jobwake_mpi_stubs, .Lcall_mpi
.Lcall_mpi:
  .irp register, r9, r8, rcx, rdx, rsi, rdi
  push %\register; .cfi_adjust_cfa_offset 8
  .endr
  mov %r11d, %edi
  mov %rsp, %rsi
  sub $8, %rsp; .cfi_adjust_cfa_offset 8
  call jobwake_call_mpi
  add $56, %rsp; .cfi_adjust_cfa_offset -56
  ret
  .cfi_endproc
  .size jobwake_mpi_stubs, . - jobwake_mpi_stubs

  stub_row jobwake_fortran_stubs, .Lnote_caller
.Lnote_caller:
  mov (%rsp), %rax
  mov jobwake_fortran_caller@gottpoff(%rip), %r10
  mov %rax, %fs:(%r10)
  lea jobwake_fortran_targets(%rip), %rax
  jmp *(%rax, %r11, 8)
  .cfi_endproc
  .size jobwake_fortran_stubs, . - jobwake_fortran_stubs
  .popsection
)");
