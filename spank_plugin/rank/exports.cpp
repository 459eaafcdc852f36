// All that the library exports, and its constructor. The functions that stand in front of libc's only pass
// their call on, unless the signal source is at work.

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>

#include "spank_plugin/rank/hold.hpp"
#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"

using namespace jobwake;
using namespace jobwake::rank;

namespace {

using SetHandler = sighandler_t(int, sighandler_t);
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<SetHandler> next_signal("signal");
constinit Next<SetHandler> next_sysv_signal("__sysv_signal");
constinit Next<int(void*)> next_dlclose("dlclose");
constinit Next<int(pthread_t*, const pthread_attr_t*, ThreadRoutine, void*)> next_pthread_create(
    "pthread_create");

/// What the program believes the sampling signal's action to be. Both that it can be mean "ignore".
struct sigaction pretended_action;

/// True if the call is not to reach the kernel. A program that wants to handle the signal gets it back.
bool keeps_signal(int number, const sighandler_t* handler) {
  if (number != sample_signal || !sampling()) return false;
  if (!handler || *handler == SIG_DFL || *handler == SIG_IGN) return true;
  stop_sampling();
  return false;
}

sighandler_t set_handler(Next<SetHandler>& next, int number, sighandler_t handler) {
  if (!keeps_signal(number, &handler)) return next.get()(number, handler);
  const sighandler_t before = pretended_action.sa_handler;
  pretended_action.sa_handler = handler;
  return before;
}

[[gnu::constructor]] void before_main() {
  // Programs call these from signal handlers, where looking them up could deadlock.
  next_sigaction.get(), next_signal.get(), next_sysv_signal.get();
  if (board::Board* shared = join_step()) hold_if_asked(*shared);
}

[[gnu::destructor]] void at_exit() { leave_step(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

volatile int MPIR_debug_gate = 0;
volatile int MPIR_being_debugged = 0;
[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile(""); }

/// AddressSanitizer otherwise refuses to start behind a preloaded library.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }

int sigaction(int number, const struct sigaction* action, struct sigaction* before) noexcept {
  if (!keeps_signal(number, action ? &action->sa_handler : nullptr))
    return next_sigaction.get()(number, action, before);
  struct sigaction earlier;
  copy_bytes(&earlier, &pretended_action, sizeof earlier);
  if (action) copy_bytes(&pretended_action, action, sizeof *action);
  if (before) copy_bytes(before, &earlier, sizeof earlier);
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_signal, number, handler);
}

/// What `signal` becomes in a program built as strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_sysv_signal, number, handler);
}

int pthread_create(pthread_t* thread, const pthread_attr_t* attributes, ThreadRoutine routine,
                   void* argument) noexcept {
  if (!next_pthread_create.get()) return EAGAIN;
  join_step();
  if (!sampling()) return next_pthread_create.get()(thread, attributes, routine, argument);
  const ThreadStart start = sampled_start({routine, argument});
  const int error = next_pthread_create.get()(thread, attributes, start.routine, start.argument);
  if (error != 0) abandon(start);
  return error;
}

int dlclose(void* handle) noexcept {
  if (!next_dlclose.get()) return -1;
  board::Board* shared = sampling();
  if (!shared) return next_dlclose.get()(handle);
  begin_unloading(*shared);
  const int result = next_dlclose.get()(handle);
  end_unloading(*shared);
  return result;
}
}
#pragma GCC visibility pop
