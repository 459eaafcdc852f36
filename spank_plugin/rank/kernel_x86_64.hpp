// System calls without libc. They leave errno alone, are no cancellation points, pass by the interceptors of
// sanitizers and other preloads, and need no symbol that an old glibc or musl lacks.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstdint>
#include <ctime>

#include "spank_plugin/rank/used_calls_x86_64.hpp"

/// For a large variable of zeros. These go last, so that the small ones share a page: each page that a short
/// process touches costs it time.
#define JOBWAKE_LARGE [[gnu::section(".lbss")]]

namespace jobwake::rank {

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

#ifdef __clang_analyzer__
// The analyzer cannot see that the kernel writes through a pointer that was passed as a number.
long kernel(long number, ...);
#else
/// The same, for arguments of any type.
inline long kernel(ListedCall call, auto... arguments) {
  return kernel_call(call.number, (long)arguments...);
}
#endif

inline bool failed(long result) { return result < 0 && result > -4096; }

inline uint64_t clock_ns(clockid_t clock) {
  timespec time{};
  kernel(SYS_clock_gettime, clock, &time);
  return time.tv_sec * 1'000'000'000ULL + time.tv_nsec;
}

inline int32_t own_pid() { return static_cast<int32_t>(kernel(SYS_getpid)); }
inline int32_t own_tid() { return static_cast<int32_t>(kernel(SYS_gettid)); }

struct KernelAction {
  void* handler;
  unsigned long flags;
  void (*restorer)();
  uint64_t mask;
};
constexpr unsigned long has_restorer = 0x04000000;

/// Defined in signal_frame_x86_64.cpp. gdb knows a signal frame by this name.
void return_from_handler() asm("__restore_rt");

/// In the order of their DWARF numbers.
inline void copy_registers(const ucontext_t& context, uint64_t (&registers)[17]) {
  static constexpr int order[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                  REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                  REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  for (int i = 0; i < 17; ++i) registers[i] = context.uc_mcontext.gregs[order[i]];
}

/// Those that unwinding needs, as they are in the calling function.
[[gnu::always_inline]] inline void copy_own_registers(uint64_t (&registers)[17]) {
  asm volatile(
      "mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0); mov %%r12, 12*8(%0); mov %%r13, 13*8(%0);"
      "mov %%r14, 14*8(%0); mov %%r15, 15*8(%0); lea 0(%%rip), %%rax; mov %%rax, 16*8(%0)"
      :
      : "D"(registers)
      : "rax", "memory");
}

inline uint64_t stack_pointer(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RSP]; }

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

inline void copy_bytes(void* to, const void* from, size_t size) {
  asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

}  // namespace jobwake::rank
