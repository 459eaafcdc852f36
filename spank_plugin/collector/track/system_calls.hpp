// What the name of a system call tells of the wait in it.
#pragma once

#include <string_view>

#include "lib/sys/text.hpp"

namespace jobwake {

/// Whether its first argument is the descriptor that it waits for.
inline bool takes_descriptor(std::string_view name) {
  return starts_with_any(
      name, {"read", "pread", "write", "pwrite", "recv", "send", "accept", "connect", "fsync", "fdatasync",
             "flock", "fcntl", "ioctl", "fallocate", "ftruncate", "getdents"});
}

}  // namespace jobwake
