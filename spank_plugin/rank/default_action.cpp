#include "spank_plugin/rank/default_action.hpp"

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {
namespace {

JOBWAKE_LARGE siginfo_t repeated_fault;

uint64_t signal_bit(int number) { return uint64_t{1} << (number - 1); }

void set_mask_after_return(ucontext_t& context, uint64_t mask) {
  arch::copy_bytes(&context.uc_sigmask, &mask, sizeof mask);
}

void set_default_action(int number) {
  const arch::KernelAction action{};
  kernel(SYS_rt_sigaction, number, &action, 0, sizeof action.mask);
}

/// Whether the instruction that the context returns to has raised the signal.
bool is_fault(const siginfo_t& info, const ucontext_t& context) {
  // At a system call the signal was queued, whatever its code says.
  const bool at_system_call = arch::is_at_system_call(context);
  const bool is_bad_call = reinterpret_cast<uint64_t>(info.si_addr) == arch::program_counter(context);
  return info.si_code > SI_USER && info.si_signo != SIGABRT && (!at_system_call || is_bad_call);
}

/// The instruction has worked this time, as when another thread has mapped its address meanwhile.
void on_fault_gone(int /*signal*/, siginfo_t* /*info*/, void* context) {
  arch::end_single_step(*static_cast<ucontext_t*>(context));
  raise_with_default_action(repeated_fault.si_signo, &repeated_fault);
}

}  // namespace

void raise_with_default_action(int number, const siginfo_t* info) {
  set_default_action(number);
  if (!info || failed(kernel(SYS_rt_tgsigqueueinfo, own_pid(), own_tid(), number, info)))
    kernel(SYS_tgkill, own_pid(), own_tid(), number);
}

void die_on_return(const siginfo_t& info, ucontext_t& context) {
  if (!is_fault(info, context)) return raise_with_default_action(info.si_signo, &info);
  arch::copy_bytes(&repeated_fault, &info, sizeof info);
  const arch::KernelAction on_trap{reinterpret_cast<void*>(on_fault_gone),
                                   SA_SIGINFO | SA_ONSTACK | arch::has_restorer, arch::return_from_handler,
                                   ~uint64_t{0}};
  kernel(SYS_rt_sigaction, SIGTRAP, &on_trap, 0, sizeof on_trap.mask);
  set_default_action(info.si_signo);
  arch::start_single_step(context);
  // No handler of another signal may come first and jump away.
  set_mask_after_return(context, ~(signal_bit(info.si_signo) | signal_bit(SIGTRAP)));
}

void die_under_filter(const siginfo_t& info, ucontext_t& context) {
  if (!is_fault(info, context)) return raise_with_default_action(info.si_signo, nullptr);
  // The kernel takes the default action for a fault whose signal is blocked.
  set_mask_after_return(context, ~uint64_t{0});
}

}  // namespace jobwake::rank
