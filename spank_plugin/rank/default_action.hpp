// Lets a signal that our handler has caught end the process, as it would have without that handler.
#pragma once

#include <ucontext.h>

#include <csignal>

namespace jobwake::rank {

/// The signal comes again as soon as the handler has returned, so that a core file shows the same moment. A
/// fault happens again, since the kernel logs only a real one.
void die_on_return(const siginfo_t& info, ucontext_t& context);

/// The same under a seccomp filter. For a fault it needs no system call.
void die_under_filter(const siginfo_t& info, ucontext_t& context);

/// Sends the signal to the calling thread, with `info` unless that is null.
void raise_with_default_action(int number, const siginfo_t* info);

}  // namespace jobwake::rank
