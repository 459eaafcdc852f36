#include "lib/arch/system_calls.hpp"

#include <seccomp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>
#include <memory>

namespace jobwake::arch {

pid_t bare_fork() { return static_cast<pid_t>(::syscall(SYS_fork)); }

std::string system_call_name(int64_t number) {
  const std::unique_ptr<char, void (*)(void*)> name(
      ::seccomp_syscall_resolve_num_arch(SCMP_ARCH_X86_64, static_cast<int>(number)), std::free);
  return name ? name.get() : "system call " + std::to_string(number);
}

}  // namespace jobwake::arch
