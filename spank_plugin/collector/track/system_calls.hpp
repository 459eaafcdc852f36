// Names of the system calls that a thread can block in.
#pragma once

#include <cstdint>
#include <string>

#include "lib/sys/text.hpp"

namespace jobwake {

/// "system call N" for one that rarely blocks.
std::string system_call_name(int64_t number);

/// Whether its first argument is the descriptor that it waits for.
inline bool takes_descriptor(std::string_view name) {
  return starts_with_any(
      name, {"read", "pread", "write", "pwrite", "recv", "send", "accept", "connect", "fsync", "fdatasync",
             "flock", "fcntl", "ioctl", "fallocate", "ftruncate", "getdents"});
}

}  // namespace jobwake
