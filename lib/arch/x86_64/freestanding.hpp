// The rank library's system calls, registers and signal frames on x86-64.
#pragma once

#include <linux/audit.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include <elf.h>
#include <csignal>
#include <cstdarg>
#include <cstddef>
#include <cstdint>

#include "lib/arch/registers.hpp"

/// For a large variable of zeros. These go last, so that the small ones share a page: each page that a short
/// process touches costs it time.
#define JOBWAKE_LARGE [[gnu::section(".lbss")]]

namespace jobwake::arch {

constexpr uint64_t page_bytes = 4096;
/// How a seccomp filter knows this processor.
constexpr uint32_t audit_arch = AUDIT_ARCH_X86_64;

/// A negative errno on failure.
inline long kernel_call(long number, long a = 0, long b = 0, long c = 0, long d = 0, long e = 0, long f = 0) {
  register long fourth asm("r10") = d;
  register long fifth asm("r8") = e;
  register long sixth asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
               : "rcx", "r11", "memory");
  return number;
}

constexpr char glibc_loader[] = "/lib64/ld-linux-x86-64.so.2";

/// Other processors have only readlinkat.
constexpr long read_link_call = SYS_readlink;
inline long read_link(const char* path, char* text, size_t size) {
  return kernel_call(read_link_call, reinterpret_cast<long>(path), reinterpret_cast<long>(text),
                     static_cast<long>(size));
}

struct KernelAction {
  void* handler;
  unsigned long flags;
  void (*restorer)();
  uint64_t mask;
};
constexpr unsigned long has_restorer = 0x04000000;

/// Defined in signal_entry.cpp. gdb knows a signal frame by this name.
void return_from_handler() asm("__restore_rt");

/// In the order of their DWARF numbers.
inline void copy_registers(const ucontext_t& context, RegisterValues& registers) {
  static constexpr int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                  REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                  REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < Registers::count; ++i) registers[i] = context.uc_mcontext.gregs[order[i]];
}

/// Those that unwinding needs, as they are in the calling function.
[[gnu::always_inline]] inline void copy_own_registers(RegisterValues& registers) {
  asm volatile(
      "mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0); mov %%r12, 12*8(%0); mov %%r13, 13*8(%0);"
      "mov %%r14, 14*8(%0); mov %%r15, 15*8(%0); lea 0(%%rip), %%rax; mov %%rax, 16*8(%0)"
      :
      : "D"(registers)
      : "rax", "memory");
}

inline uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

inline uint64_t program_counter(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }

/// Whether the context returns to a system call, or to the instruction after one.
inline bool is_at_system_call(const ucontext_t& context) {
  constexpr uint64_t syscall_instruction_bytes = 2;
  // A system call leaves its return address in rcx.
  const uint64_t to_return_address = context.uc_mcontext.gregs[REG_RCX] - program_counter(context);
  return to_return_address == 0 || to_return_address == syscall_instruction_bytes;
}

/// With this, the processor traps after the next instruction that completes.
constexpr greg_t trap_flag = 0x100;
inline void start_single_step(ucontext_t& context) { context.uc_mcontext.gregs[REG_EFL] |= trap_flag; }
inline void end_single_step(ucontext_t& context) { context.uc_mcontext.gregs[REG_EFL] &= ~trap_flag; }

/// Below the stack pointer, and still the function's own.
constexpr uint64_t red_zone_bytes = 128;
/// That of the floating-point state in it.
constexpr uint64_t signal_frame_alignment = 64;
/// The handler's return address comes first.
constexpr uint64_t context_offset_in_signal_frame = sizeof(void*);

/// Mends the pointers into a signal's frame in the context of a copy that lies `distance` further.
inline void relocate_context(ucontext_t& context, uint64_t distance) {
  fpregset_t& float_state = context.uc_mcontext.fpregs;
  if (float_state)
    float_state = reinterpret_cast<fpregset_t>(reinterpret_cast<uint64_t>(float_state) + distance);
}

/// Valgrind's client request for that. On a real processor the rotations undo each other.
inline bool runs_under_valgrind() {
  constexpr uint64_t running_on_valgrind = 0x1001;
  const uint64_t request[6] = {running_on_valgrind};
  uint64_t answer = 0;
  asm volatile("rolq $3, %%rdi; rolq $13, %%rdi; rolq $61, %%rdi; rolq $51, %%rdi; xchgq %%rbx, %%rbx"
               : "+d"(answer)
               : "a"(request)
               : "cc", "memory");
  return answer != 0;
}

/// The arguments of a call of a variadic function, as variadic_entry.cpp saves them. The start is what the
/// ABI calls the register save area.
struct VariadicCall {
  uint64_t words[6];
  uint64_t vectors[8][2];
  void* stack_arguments;
  uint64_t vector_count;

  /// Makes a `va_list` of those after the first `named`, which must be words.
  void start_list(va_list list, uint32_t named) {
    struct List {
      uint32_t word_offset;
      uint32_t vector_offset;
      void* stack_arguments;
      void* saved;
    };
    const List filled{named * 8, sizeof words, stack_arguments, this};
    __builtin_memcpy(list, &filled, sizeof filled);
  }
};

/// The arguments of a call of a function that takes only words, as mpi_entry.cpp saves them.
struct WordCall {
  uint64_t in_registers[6];
  uint64_t return_address;
  uint64_t on_stack[6];

  uint64_t operator[](int position) const {
    return position < 6 ? in_registers[position] : on_stack[position - 6];
  }
  /// The callee ignores those that it does not take.
  int pass_to(void* function) const {
    using Word = uint64_t;
    return reinterpret_cast<int (*)(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word)>(
        function)(in_registers[0], in_registers[1], in_registers[2], in_registers[3], in_registers[4],
                  in_registers[5], on_stack[0], on_stack[1], on_stack[2], on_stack[3], on_stack[4],
                  on_stack[5]);
  }
};

/// mpi_entry.cpp has two rows of so many stubs.
constexpr uint32_t mpi_stub_count = 256;
constexpr uint32_t mpi_stub_bytes = 16;

/// The relocations that put a function's address into a module's table of imports. The loader may leave the
/// first until the function is called.
constexpr uint32_t call_relocation = R_X86_64_JUMP_SLOT;
constexpr uint32_t address_relocation = R_X86_64_GLOB_DAT;

/// A clock that all cores share, and that costs no system call.
inline uint64_t read_ticks() { return __builtin_ia32_rdtsc(); }

inline void clear_bytes(void* start, size_t size) {
  asm volatile("rep stosb" : "+D"(start), "+c"(size) : "a"(0) : "memory");
}

inline void copy_bytes(void* to, const void* from, size_t size) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

}  // namespace jobwake::arch
