// Tells the collector that the process is failing, and waits a bounded time until it has the stack. No other
// process can know of the failure before that, so none can kill the step first. All is async-signal-safe.
#pragma once

#include <ucontext.h>

#include <csignal>

#include "spank_plugin/board/board.hpp"

namespace jobwake::rank {

/// After a final word, the process says no more.
enum class Finality { may_go_on, final };

void tell_of_signal(const siginfo_t& info, const ucontext_t& context, Finality finality);
void tell_of_call(board::Notice::Kind kind, int code, bool peers_depend);

/// If the process has written more since its final word.
void tell_of_later_words();

/// At an exit without an error, if a traceback was taken for its failure.
void tell_if_recovered();

/// Keeps a fault that goes to the program's handler, in case the process fails in there.
void note_handled_fault(int index, const siginfo_t& info, const ucontext_t& context);
bool has_handled_a_fault();

}  // namespace jobwake::rank
