// Names of the system calls that a thread can block in.
#pragma once

#include <cstdint>
#include <string>

namespace jobwake {

/// "system call N" for one that rarely blocks.
std::string system_call_name(int64_t number);

}  // namespace jobwake
