#include "spank_plugin/rank/exits.hpp"

#include "spank_plugin/rank/last_words.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"

namespace jobwake::rank {
namespace {

bool left_mpi_open;

/// A program's forks fail as a matter of course, as when an exec does. This makes system calls, and most
/// exits are without an error, so it is asked last.
bool exit_matters() {
  const board::Board* shared = watching();
  return shared && is_first_process() && is_the_program(*shared);
}

bool is_error(int status) { return (status & 0xff) != 0; }

/// MPI allows these two at any time, and they look the same in every MPI.
bool mpi_says(const char* question) {
  auto* ask = reinterpret_cast<int (*)(int*)>(find_function(question, Among::all_modules));
  int answer = 0;
  return ask && ask(&answer) == 0 && answer != 0;
}

bool has_mpi() { return find_function("PMPI_Initialized", Among::all_modules); }

bool mpi_is_open() { return mpi_says("PMPI_Initialized") && !mpi_says("PMPI_Finalized"); }

/// Catches a return from main, and libc's own calls of exit.
void on_last_exit_handler(int status, void* /*unused*/) {
  if ((is_error(status) || left_mpi_open) && exit_matters()) {
    tell_of_call(board::Notice::Kind::exit, status, left_mpi_open);
  }
}

}  // namespace

void watch_exits() {
  using OnExit = int(void (*)(int, void*), void*);
  if (void* on_exit = find_function("on_exit", Among::c_library)) {
    reinterpret_cast<OnExit*>(on_exit)(on_last_exit_handler, nullptr);
  }
}

void note_exit(int status) {
  if (!is_error(status) || !exit_matters()) return;
  // In a fault's handler, the loader's lock may be held.
  tell_of_call(board::Notice::Kind::exit, status, has_handled_a_fault() ? in_mpi_program : mpi_is_open());
}

void note_immediate_exit(int status) {
  if (is_error(status) && exit_matters()) tell_of_call(board::Notice::Kind::exit, status, in_mpi_program);
}

void note_unloading() { left_mpi_open = is_first_process() && has_mpi() && exit_matters() && mpi_is_open(); }

}  // namespace jobwake::rank
