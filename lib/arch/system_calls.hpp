// The system calls whose numbers, or whose existence, depend on the processor.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace jobwake::arch {

/// "system call N" for one that is newer than libseccomp.
std::string system_call_name(int64_t number);

/// As `fork`, but without libc's fork handlers.
pid_t bare_fork();

}  // namespace jobwake::arch
