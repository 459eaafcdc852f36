#include "spank_plugin/rank/exits.hpp"

#include "spank_plugin/rank/last_words.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"

namespace jobwake::rank {
namespace {

bool exits_watched;
bool left_mpi_open;

/// A program's forks fail as a matter of course, as when an exec does.
bool exit_matters() { return exits_watched && is_first_process(); }

bool is_error(int status) { return (status & 0xff) != 0; }

/// MPI allows these two at any time, and they look the same in every MPI.
bool mpi_says(const char* question) {
  auto* ask = reinterpret_cast<int (*)(int*)>(find_function(question, Among::all_modules));
  int answer = 0;
  return ask && ask(&answer) == 0 && answer != 0;
}

bool mpi_is_open() { return mpi_says("PMPI_Initialized") && !mpi_says("PMPI_Finalized"); }

/// Catches a return from main, and libc's own calls of exit.
void on_last_exit_handler(int status, void* /*unused*/) {
  if (exit_matters() && (is_error(status) || left_mpi_open)) {
    tell_of_call(board::Notice::Kind::exit, status, left_mpi_open);
  }
}

}  // namespace

void watch_exits() {
  exits_watched = true;
  in_mpi_program = links_mpi();
  using OnExit = int(void (*)(int, void*), void*);
  if (void* on_exit = find_function("on_exit", Among::later_modules)) {
    reinterpret_cast<OnExit*>(on_exit)(on_last_exit_handler, nullptr);
  }
}

void note_exit(int status) {
  if (has_handled_a_fault()) return note_immediate_exit(status);
  if (exit_matters() && is_error(status)) tell_of_call(board::Notice::Kind::exit, status, mpi_is_open());
}

void note_immediate_exit(int status) {
  if (exit_matters() && is_error(status)) tell_of_call(board::Notice::Kind::exit, status, in_mpi_program);
}

void note_unloading() { left_mpi_open = exit_matters() && mpi_is_open(); }

}  // namespace jobwake::rank
