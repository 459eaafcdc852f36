// Reads a file of /proc with no other system calls than the dynamic linker needs. Async-signal-safe.
#pragma once

#include <fcntl.h>

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {

/// Calls `visit` with the start of each line, for as long as that returns true. False if the file cannot be
/// opened.
bool for_each_line(const char* path, const auto& visit) {
  const long fd = kernel(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (failed(fd)) return false;
  char block[2048];
  char line[48] = {};
  size_t size = 0;
  bool wanted = true;
  for (long count = 0; wanted && (count = kernel(SYS_read, fd, block, sizeof block)) > 0;) {
    for (long i = 0; wanted && i < count; ++i) {
      if (block[i] == '\n') {
        line[size] = 0;
        size = 0;
        wanted = visit(static_cast<const char*>(line));
      } else if (size < sizeof line - 1) {
        line[size++] = block[i];
      }
    }
  }
  kernel(SYS_close, fd);
  return true;
}

}  // namespace jobwake::rank
