// The exports by which a program sets its signals' actions, and does not see the library's.

#include "spank_plugin/rank/next_symbol.hpp"
#include "spank_plugin/rank/sampler.hpp"
#include "spank_plugin/rank/signals.hpp"

using namespace jobwake::rank;

namespace {

using SetHandler = sighandler_t(int, sighandler_t);
constinit Next<int(int, const struct sigaction*, struct sigaction*)> next_sigaction("sigaction");
constinit Next<SetHandler> next_signal("signal");
constinit Next<SetHandler> next_sysv_signal("__sysv_signal");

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

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int sigaction(int number, const struct sigaction* action, struct sigaction* before) noexcept {
  if (!keeps_signal(number, action ? &action->sa_handler : nullptr)) {
    const ActionChange change(number);
    const int result = next_sigaction.get()(number, action, before);
    if (result == 0 && before) change.disguise(*before);
    return result;
  }
  struct sigaction earlier;
  jobwake::arch::copy_bytes(&earlier, &pretended_action, sizeof earlier);
  if (action) jobwake::arch::copy_bytes(&pretended_action, action, sizeof *action);
  if (before) jobwake::arch::copy_bytes(before, &earlier, sizeof earlier);
  return 0;
}

sighandler_t signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_signal, number, handler);
}

/// What `signal` becomes in a program built as strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) noexcept {
  return set_handler(next_sysv_signal, number, handler);
}
}
#pragma GCC visibility pop
