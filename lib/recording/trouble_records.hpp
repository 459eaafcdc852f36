// The records of where each thread stood.
#pragma once

#include <cstdint>
#include <string>

namespace jobwake {

/// `in_device_wait` is the kernel's uninterruptible sleep, mostly for a disk or a file server.
enum class ThreadState : uint8_t { running, preempted, blocked, in_device_wait, stopped };

/// A stretch of time in which a thread showed no progress. That of a thread at work has no length.
struct Standing {
  uint32_t path = 0;  ///< The latest seen; a root if none was.
  ThreadState state = ThreadState::running;
  std::string object;  ///< The file, pipe or socket that it is blocked on.
  uint64_t since_us = 0;
  uint64_t until_us = 0;
  uint64_t worked_us = 0;  ///< When it last computed, moved bytes or got out of an MPI call.
  uint64_t woke_us = 0;    ///< When it last had a CPU.

  static void fields(auto& self, auto&& field) {
    field(1, self.path);
    field(2, self.state);
    field(3, self.object);
    field(4, self.since_us);
    field(5, self.until_us);
    field(6, self.worked_us);
    field(7, self.woke_us);
  }
};

}  // namespace jobwake
