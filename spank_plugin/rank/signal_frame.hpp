// A signal handler that passes a signal on so that the next one cannot tell: with no frame of its own left,
// and on the stack that the kernel would have chosen.
#pragma once

#include <ucontext.h>

#include <csignal>
#include <cstddef>

namespace jobwake::rank {

struct Route {
  void* handler;
  ptrdiff_t shift;  ///< By how much the signal's frame has been moved.
};

/// The handler. It calls `route_signal`, and jumps to where that says.
void on_watched_signal() asm("jobwake_on_watched_signal");

/// `frame` is the stack pointer at the handler's entry.
Route route_signal(int number, siginfo_t* info, ucontext_t* context,
                   std::byte* frame) asm("jobwake_route_signal");

/// False if a program has called the handler as a function, perhaps with only the first argument.
bool is_kernels_frame(const std::byte* frame, const ucontext_t* context);

/// If the kernel has changed to the alternate stack, copies the frame to the thread's own and sets `shift`.
/// False if that has no room, in which case the kernel would have killed the process.
bool move_to_own_stack(const std::byte* frame, const ucontext_t& context, ptrdiff_t& shift);

}  // namespace jobwake::rank
