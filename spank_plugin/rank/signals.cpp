#include "spank_plugin/rank/signals.hpp"

#include "spank_plugin/rank/aside.hpp"
#include "spank_plugin/rank/default_action.hpp"
#include "spank_plugin/rank/notices.hpp"
#include "spank_plugin/rank/process.hpp"
#include "spank_plugin/rank/signal_frame.hpp"

namespace jobwake::rank {
namespace {

constexpr int watched_count = board::fault_signal_count + 1;
constexpr int watched_signals[watched_count] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTERM};

arch::KernelAction program_actions[watched_count];

int index_of(int number) {
  for (int index = 0; index < watched_count; ++index) {
    if (watched_signals[index] == number) return index;
  }
  return -1;
}

bool is_ours(const void* handler) { return handler == reinterpret_cast<void*>(on_watched_signal); }
bool is_default(const void* handler) { return handler == reinterpret_cast<void*>(SIG_DFL); }
bool is_ignored(const void* handler) { return handler == reinterpret_cast<void*>(SIG_IGN); }

void set_action(int number, const arch::KernelAction& action) {
  kernel(SYS_rt_sigaction, number, &action, 0, sizeof action.mask);
}

void stand_in_front(int index) {
  const int number = watched_signals[index];
  arch::KernelAction action{};
  kernel(SYS_rt_sigaction, number, 0, &action, sizeof action.mask);
  // A death by SIGTERM shows in the exit status.
  const bool wanted = !is_ignored(action.handler) && (number != SIGTERM || !is_default(action.handler));
  if (is_ours(action.handler) || !wanted) return;
  program_actions[index] = action;
  if (is_default(action.handler))
    action = {nullptr, arch::has_restorer, arch::return_from_handler, ~uint64_t{0}};
  action.handler = reinterpret_cast<void*>(on_watched_signal);
  action.flags = (action.flags & ~uint64_t{SA_RESETHAND}) | SA_SIGINFO | (number == SIGTERM ? 0 : SA_ONSTACK);
  set_action(number, action);
}

void do_nothing() {}

void note_termination(const siginfo_t& info) {
  board::Board* shared = watching();
  if (!shared || info.si_code != SI_USER || info.si_pid != shared->launcher_pid) return;
  const uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
  if (shared->terminated_ns == 0 || now_ns > shared->terminated_ns + board::termination_ns) {
    shared->terminated_ns = now_ns;
  }
}

}  // namespace

[[gnu::used]] Route route_signal(int number, siginfo_t* info, ucontext_t* context, std::byte* frame) {
  const int index = index_of(number);
  if (index < 0) return {reinterpret_cast<void*>(do_nothing)};
  arch::KernelAction action = program_actions[index];
  Route route{action.handler};
  const Route back{reinterpret_cast<void*>(do_nothing)};
  if (!is_kernels_frame(frame, context)) {
    if (!is_default(action.handler)) return route;
    raise_with_default_action(number, nullptr);
    return back;
  }
  // Only a seccomp filter that came unannounced leaves this handler behind.
  const bool left_behind = stands_aside();
  if (left_behind && is_default(action.handler)) {
    die_under_filter(*info, *context);
    return back;
  }
  if (left_behind) {
    if (action.flags & SA_RESETHAND) program_actions[index].handler = reinterpret_cast<void*>(SIG_DFL);
    return route;
  }

  if (number == SIGTERM) {
    note_termination(*info);
  } else if (is_default(action.handler) ||
             (!(action.flags & SA_ONSTACK) && !move_to_own_stack(frame, *context, route.shift))) {
    tell_of_signal(*info, *context, Finality::final);
    die_on_return(*info, *context);
    return back;
  } else if (number == SIGABRT) {
    // If the handler returns, libc ends the process behind our back.
    tell_of_signal(*info, *context, Finality::may_go_on);
  }
  if (number != SIGTERM) note_handled_fault(index, *info, *context);
  if (action.flags & SA_RESETHAND) {
    action.handler = reinterpret_cast<void*>(SIG_DFL);
    set_action(number, action);
    if (watching()) stand_in_front(index);
  }
  return route;
}

void watch_signals() {
  for (int index = 0; index < watched_count; ++index) stand_in_front(index);
}

void give_signals_back() {
  for (int index = 0; index < watched_count; ++index) {
    arch::KernelAction action{};
    kernel(SYS_rt_sigaction, watched_signals[index], 0, &action, sizeof action.mask);
    if (is_ours(action.handler)) set_action(watched_signals[index], program_actions[index]);
  }
}

ActionChange::ActionChange(int number) : index_(index_of(number)), before_() {
  if (index_ >= 0) before_ = program_actions[index_];
}

ActionChange::~ActionChange() {
  // The child of a vfork has actions of its own, but its parent's memory.
  if (index_ >= 0 && watching()) stand_in_front(index_);
}

void ActionChange::disguise(struct sigaction& earlier) const {
  if (!is_ours(reinterpret_cast<void*>(earlier.sa_handler))) return;
  earlier.sa_handler = reinterpret_cast<sighandler_t>(before_.handler);
  earlier.sa_flags = static_cast<int>(before_.flags);
  earlier.sa_restorer = before_.restorer;
  arch::copy_bytes(&earlier.sa_mask, &before_.mask, sizeof before_.mask);
}

sighandler_t ActionChange::disguised(sighandler_t earlier) const {
  return is_ours(reinterpret_cast<void*>(earlier)) ? reinterpret_cast<sighandler_t>(before_.handler)
                                                   : earlier;
}

}  // namespace jobwake::rank
