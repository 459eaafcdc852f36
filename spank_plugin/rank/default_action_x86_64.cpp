#include "spank_plugin/rank/default_action.hpp"
#include "spank_plugin/rank/kernel_x86_64.hpp"

namespace jobwake::rank {
namespace {

/// The processor traps after the next instruction that completes.
constexpr greg_t trap_flag = 0x100;

JOBWAKE_LARGE siginfo_t repeated_fault;

uint64_t signal_bit(int number) { return uint64_t{1} << (number - 1); }

void set_mask_after_return(ucontext_t& context, uint64_t mask) {
  copy_bytes(&context.uc_sigmask, &mask, sizeof mask);
}

void set_default_action(int number) {
  const KernelAction action{};
  kernel(SYS_rt_sigaction, number, &action, 0, sizeof action.mask);
}

/// Whether the instruction that the context returns to has raised the signal.
bool is_fault(const siginfo_t& info, const ucontext_t& context) {
  constexpr uint64_t syscall_instruction_bytes = 2;
  const greg_t* registers = context.uc_mcontext.gregs;
  // A system call leaves its return address in rcx. There the signal was queued, whatever its code says.
  const auto to_return_address = static_cast<uint64_t>(registers[REG_RCX] - registers[REG_RIP]);
  const bool at_system_call = to_return_address == 0 || to_return_address == syscall_instruction_bytes;
  const bool is_bad_call = reinterpret_cast<greg_t>(info.si_addr) == registers[REG_RIP];
  return info.si_code > SI_USER && info.si_signo != SIGABRT && (!at_system_call || is_bad_call);
}

/// The instruction has worked this time, as when another thread has mapped its address meanwhile.
void on_fault_gone(int /*signal*/, siginfo_t* /*info*/, void* context) {
  static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_EFL] &= ~trap_flag;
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
  copy_bytes(&repeated_fault, &info, sizeof info);
  const KernelAction on_trap{reinterpret_cast<void*>(on_fault_gone), SA_SIGINFO | SA_ONSTACK | has_restorer,
                             return_from_handler, ~uint64_t{0}};
  kernel(SYS_rt_sigaction, SIGTRAP, &on_trap, 0, sizeof on_trap.mask);
  set_default_action(info.si_signo);
  context.uc_mcontext.gregs[REG_EFL] |= trap_flag;
  // No handler of another signal may come first and jump away.
  set_mask_after_return(context, ~(signal_bit(info.si_signo) | signal_bit(SIGTRAP)));
}

void die_under_filter(const siginfo_t& info, ucontext_t& context) {
  if (!is_fault(info, context)) return raise_with_default_action(info.si_signo, nullptr);
  // The kernel takes the default action for a fault whose signal is blocked.
  set_mask_after_return(context, ~uint64_t{0});
}

}  // namespace jobwake::rank
