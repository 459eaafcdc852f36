#include "spank_plugin/rank/exits.hpp"

#include "spank_plugin/rank/lone_rank.hpp"
#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/program.hpp"
#include "spank_plugin/rank/voucher.hpp"
#include "spank_plugin/rank/words.hpp"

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

bool has_mpi() { return find_function("PMPI_Initialized", Among::all_modules); }

/// A shell knows its script's line, and any other process may have said why it fails. A JVM tells of
/// its crash on standard output, and timeout has only its status.
void tell_if_worth_hearing(int status) {
  const board::Board* shared = watching_family();
  constexpr int status_of_timeout = 124;
  const bool has_something_to_tell = has_error_words() || status == status_of_timeout ||
                                     (is_first_process() && is_shell()) ||
                                     (own_words() && has_handled_a_fault());
  if (shared && has_something_to_tell && !shared->spares_minor_exits)
    tell_of_call(board::Notice::Kind::minor_exit, status, false);
}

/// Catches a return from main, and libc's own calls of exit.
void on_last_exit_handler(int status, void* /*unused*/) {
  if (!is_error(status)) tell_if_recovered();
  if ((is_error(status) || left_mpi_open) && exit_matters()) {
    tell_of_call(board::Notice::Kind::exit, status, left_mpi_open);
  } else if (is_error(status) || (has_error_words() && own_words()->has_lost_thread)) {
    tell_if_worth_hearing(status);
  }
  // Fortran's runtime and C++ streams write what they hold only as the program exits.
  if (is_error(status)) tell_of_later_words();
}

}  // namespace

void watch_exits() {
  using OnExit = int(void (*)(int, void*), void*);
  if (void* on_exit = find_function("on_exit", Among::c_library)) {
    reinterpret_cast<OnExit*>(on_exit)(on_last_exit_handler, nullptr);
  }
}

void note_exit(int status) {
  if (!is_error(status)) return;
  if (!exit_matters()) {
    tell_if_worth_hearing(status);
    return;
  }
  // In a fault's handler, the loader's lock may be held.
  const bool may_ask_mpi = !has_handled_a_fault();
  if (may_ask_mpi) tell_if_alone_in_mpi();
  tell_of_call(board::Notice::Kind::exit, status, may_ask_mpi ? mpi_is_open() : in_mpi_program);
}

void note_immediate_exit(int status) {
  if (!is_error(status)) return;
  if (exit_matters()) {
    tell_of_call(board::Notice::Kind::exit, status, in_mpi_program);
  } else {
    tell_if_worth_hearing(status);
  }
}

void note_finalizing() {
  tell_if_alone_in_mpi();
  if (own_words() && own_words()->has_traceback && is_first_process())
    tell_of_call(board::Notice::Kind::traceback_at_finalize, 1, true);
}

void note_unloading() { left_mpi_open = is_first_process() && has_mpi() && exit_matters() && mpi_is_open(); }

}  // namespace jobwake::rank
