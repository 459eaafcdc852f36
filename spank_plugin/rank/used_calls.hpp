// Every system call that the library makes, against which it checks a program's seccomp filter.
#pragma once

#include <sys/syscall.h>

#include "lib/arch/freestanding.hpp"

namespace jobwake::rank {

enum class CallNeed {
  /// It must work.
  vital,
  /// It may fail with an error.
  optional,
  /// Likewise, and only the signal source makes it.
  for_sampling,
  /// Likewise, and it is made only before `main`.
  at_start,
  /// Likewise, and it is made only in MPI_Init, with those at start.
  for_mpi,
  /// Likewise, and only a guest makes it.
  for_guests
};

struct UsedCall {
  long number;
  CallNeed need;
};

constexpr UsedCall used_calls[] = {
    {SYS_clock_gettime, CallNeed::vital},
    {SYS_futex, CallNeed::vital},
    {SYS_getpid, CallNeed::vital},
    {SYS_gettid, CallNeed::vital},
    {SYS_nanosleep, CallNeed::vital},
    {SYS_rt_sigaction, CallNeed::vital},
    {SYS_rt_sigprocmask, CallNeed::vital},
    {SYS_rt_sigreturn, CallNeed::vital},
    {SYS_tgkill, CallNeed::vital},
    {SYS_close, CallNeed::optional},
    {SYS_exit_group, CallNeed::optional},
    {SYS_getppid, CallNeed::optional},
    {SYS_kill, CallNeed::optional},
    {SYS_madvise, CallNeed::optional},
    {SYS_mlock, CallNeed::optional},
    {SYS_mlock2, CallNeed::optional},
    {SYS_mlockall, CallNeed::optional},
    {SYS_mmap, CallNeed::optional},
    {SYS_mprotect, CallNeed::optional},
    {SYS_mremap, CallNeed::optional},
    {SYS_munlock, CallNeed::optional},
    {SYS_munmap, CallNeed::optional},
    {SYS_openat, CallNeed::optional},
    {SYS_prctl, CallNeed::optional},
    {SYS_prlimit64, CallNeed::optional},
    {SYS_read, CallNeed::optional},
    {arch::read_link_call, CallNeed::optional},
    {SYS_rt_tgsigqueueinfo, CallNeed::optional},
    {SYS_sigaltstack, CallNeed::optional},
    {SYS_write, CallNeed::optional},
    {SYS_getcpu, CallNeed::for_sampling},
    {SYS_process_vm_readv, CallNeed::for_sampling},
    {SYS_timer_create, CallNeed::for_sampling},
    {SYS_timer_delete, CallNeed::for_sampling},
    {SYS_timer_settime, CallNeed::for_sampling},
    {SYS_shmat, CallNeed::at_start},
    {SYS_shmctl, CallNeed::at_start},
    {SYS_shmdt, CallNeed::at_start},
    {SYS_shmget, CallNeed::for_mpi},

    {SYS_bind, CallNeed::for_guests},
    {SYS_connect, CallNeed::for_guests},
    {SYS_setsockopt, CallNeed::for_guests},
    {SYS_socket, CallNeed::for_guests},
};

void add_this_call_to_used_calls();

/// Compiles only for a number in that list.
struct ListedCall {
  consteval ListedCall(long listed) : number(listed) {
    for (const UsedCall& call : used_calls) {
      if (call.number == listed) return;
    }
    add_this_call_to_used_calls();
  }
  long number;
};

}  // namespace jobwake::rank
