// All that the library exports, and its constructor. The functions that stand in front of libc's and MPI's
// take note of their call and pass it on.

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>

#include <cstdio>
#include "spank_plugin/rank/exits.hpp"
#include "spank_plugin/rank/hold.hpp"
#include "spank_plugin/rank/kernel_x86_64.hpp"
#include "spank_plugin/rank/last_words.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/signals.hpp"
#include "spank_plugin/rank/strings.hpp"
#include "spank_plugin/rank/threads.hpp"

using namespace jobwake;
using namespace jobwake::rank;

namespace {

using SetHandler = sighandler_t(int, sighandler_t);
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<SetHandler> next_signal("signal");
constinit Next<SetHandler> next_sysv_signal("__sysv_signal");
using Exit = void(int);
/// A communicator is an int or a pointer, and travels in the same register either way.
using MpiAbort = int(uintptr_t, int);
constinit Next<Exit> next_exit("exit");
constinit Next<Exit> next_immediate_exit("_exit");
constinit Next<MpiAbort> next_mpi_abort("MPI_Abort");
constinit Next<MpiAbort> next_pmpi_abort("PMPI_Abort");
constinit Next<int(int, const char*, void*, size_t)> next_pmix_abort("PMIx_Abort");
constinit Next<int(const char*, FILE*)> next_fputs("fputs");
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
  if (!keeps_signal(number, &handler)) {
    const ActionChange change(number);
    return change.disguised(next.get()(number, handler));
  }
  const sighandler_t before = pretended_action.sa_handler;
  pretended_action.sa_handler = handler;
  return before;
}

[[noreturn]] void leave_by(Next<Exit>& next, int status) {
  if (Exit* leave = next.get()) leave(status);
  for (;;) kernel(SYS_exit_group, status);
}

int abort_by(Next<MpiAbort>& next, uintptr_t communicator, int code) {
  tell_of_call(board::Notice::Kind::mpi_abort, code, true);
  if (!next.get()) leave_by(next_exit, code);
  return next.get()(communicator, code);
}

[[gnu::constructor]] void before_main() {
  // Programs call these from signal handlers, where looking them up could deadlock.
  next_sigaction.get(), next_signal.get(), next_sysv_signal.get(), next_exit.get(), next_immediate_exit.get(),
      next_fputs.get();
  board::Board* shared = join_step();
  if (!shared || !is_the_program(*shared)) return;
  if (watching()) watch_exits();
  hold_at_start(*shared);
}

[[gnu::destructor]] void at_exit() { note_unloading(), leave_step(); }

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

volatile int MPIR_debug_gate = 0;
volatile int MPIR_being_debugged = 0;
volatile int MPIR_debug_state = 0;
const char* volatile MPIR_debug_abort_string = nullptr;
[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile(""); }

/// AddressSanitizer otherwise refuses to start behind a preloaded library.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }

int sigaction(int number, const struct sigaction* action, struct sigaction* before) noexcept {
  if (!keeps_signal(number, action ? &action->sa_handler : nullptr)) {
    const ActionChange change(number);
    const int result = next_sigaction.get()(number, action, before);
    if (result == 0 && before) change.disguise(*before);
    return result;
  }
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
  if (!watching()) return next_pthread_create.get()(thread, attributes, routine, argument);
  const ThreadStart start = watched_start({routine, argument});
  const int error = next_pthread_create.get()(thread, attributes, start.routine, start.argument);
  if (error != 0) abandon(start);
  return error;
}

void exit(int status) noexcept {
  note_exit(status);
  leave_by(next_exit, status);
}

void _exit(int status) {
  note_immediate_exit(status);
  leave_by(next_immediate_exit, status);
}

void _Exit(int status) noexcept {
  note_immediate_exit(status);
  leave_by(next_immediate_exit, status);
}

int MPI_Abort(uintptr_t communicator, int code) { return abort_by(next_mpi_abort, communicator, code); }

/// What the Fortran bindings call.
int PMPI_Abort(uintptr_t communicator, int code) { return abort_by(next_pmpi_abort, communicator, code); }

/// How Open MPI ends the job after an error of its own.
int PMIx_Abort(int code, const char* message, void* processes, size_t count) {
  tell_of_call(board::Notice::Kind::mpi_error, code, true);
  if (!next_pmix_abort.get()) leave_by(next_exit, code);
  return next_pmix_abort.get()(code, message, processes, count);
}

/// MPICH and its descendants announce a fatal error so, and then have the step killed by calls of their own.
int fputs(const char* text, FILE* stream) {
  if (const char* rest = after(text, "Abort(")) {
    const uint64_t code = take_number(rest);
    if (after(rest, ") on node ")) tell_of_call(board::Notice::Kind::mpi_error, static_cast<int>(code), true);
  }
  return next_fputs.get()(text, stream);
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
