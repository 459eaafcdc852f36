// Names of the system calls that a thread can block in.
#pragma once

#include <cstdint>
#include <string>

namespace jobwake {

/// "system call N" for one that rarely blocks.
std::string system_call_name(int64_t number);

/// Whether its first argument is the descriptor that it waits for.
inline bool takes_descriptor(std::string_view name) {
  for (const std::string_view start :
       {"read", "pread", "write", "pwrite", "recv", "send", "accept", "connect", "fsync", "fdatasync",
        "flock", "fcntl", "ioctl", "fallocate", "ftruncate", "getdents"}) {
    if (name.starts_with(start)) return true;
  }
  return false;
}

}  // namespace jobwake
