// The library's constructor, and the exports by which it follows a program. The functions that stand in front
// of libc's take note of their call and pass it on.

#include <dlfcn.h>
#include <pthread.h>

#include <cerrno>
#include <cstdio>

#include "spank_plugin/rank/apptainer.hpp"
#include "spank_plugin/rank/exec_exports.hpp"
#include "spank_plugin/rank/exits.hpp"
#include "spank_plugin/rank/hold.hpp"
#include "spank_plugin/rank/kernel.hpp"
#include "spank_plugin/rank/mpi/hooks.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/reports.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/strings.hpp"
#include "spank_plugin/rank/threads.hpp"

using namespace jobwake;
using namespace jobwake::rank;

namespace {

using Exit = void(int);
constinit Next<Exit> next_exit("exit");
constinit Next<Exit> next_immediate_exit("_exit");
constinit Next<int(int, const char*, void*, size_t)> next_pmix_abort("PMIx_Abort");
constinit Next<int(void*)> next_dlclose("dlclose");
constinit Next<int(pthread_t*, const pthread_attr_t*, ThreadRoutine, void*)> next_pthread_create(
    "pthread_create");

bool has_started;

[[noreturn]] void leave_by(Next<Exit>& next, int status) {
  if (Exit* leave = next.get()) leave(status);
  for (;;) kernel(SYS_exit_group, status);
}

/// Julia announces what it compiles to debuggers only under this variable.
void ask_julia_for_names() {
  if (!__progname || !equal(__progname, "julia")) return;
  using SetVariable = int(const char*, const char*, int);
  if (void* set = find_function("setenv", Among::c_library))
    reinterpret_cast<SetVariable*>(set)("ENABLE_GDBLISTENER", "1", 0);
}

[[gnu::constructor]] void before_main() {
  // Each fork would otherwise look these up for itself.
  next_exit.get();
  next_immediate_exit.get();
  look_for_mpi();
  board::Board* shared = join_step();
  if (watching()) watch_exits();
  if (in_mpi_program && watching_family()) hook_mpi_in_new_modules();
  has_started = true;
  follow_into_apptainer(watching_family() != nullptr);
  if (watching_family()) ask_julia_for_names();
  watch_execs(shared != nullptr);
  if (shared) hold_at_start(*shared);
}

[[gnu::destructor]] void at_exit() {
  note_unloading();
  leave_step();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

volatile int MPIR_debug_gate = 0;
volatile int MPIR_being_debugged = 0;
volatile int MPIR_debug_state = 0;
const char* volatile MPIR_debug_abort_string = nullptr;
[[gnu::noinline]] void MPIR_Breakpoint() { asm volatile(""); }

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

/// How Open MPI ends the job after an error of its own.
int PMIx_Abort(int code, const char* message, void* processes, size_t count) {
  tell_of_call(board::Notice::Kind::mpi_error, code, true);
  if (!next_pmix_abort.get()) leave_by(next_exit, code);
  return next_pmix_abort.get()(code, message, processes, count);
}

/// The start-up code of every module calls this if it exists, once the loader has relocated all new modules.
/// A wrapper of dlopen would change whose search path applies.
void __gmon_start__() {
  if (has_started && watching_family()) hook_mpi_in_new_modules();
}

int dlclose(void* handle) noexcept {
  if (!next_dlclose.get()) return -1;
  board::Annex* annex = sampling();
  if (!annex) return next_dlclose.get()(handle);
  begin_unloading(*annex);
  const int result = next_dlclose.get()(handle);
  end_unloading(*annex);
  return result;
}
}
#pragma GCC visibility pop
