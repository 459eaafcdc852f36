// The records that a diagnosis rests on: where each thread stood, and how a process failed.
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

/// Of a stack that is too deep for a path, this many frames are kept at each end.
constexpr uint32_t frames_kept_at_each_end = 256;

/// What a process said of its own end, before any other could know of it.
struct Failure {
  enum class Kind : uint8_t { signal, mpi_abort, exit };

  uint32_t process = 0;
  uint32_t thread = 0;
  uint32_t task = 0;
  uint32_t rank = 0;
  uint64_t time_us = 0;
  Kind kind = Kind::signal;
  uint32_t code = 0;         ///< The signal, or the argument of MPI_Abort or exit in two's complement.
  uint32_t signal_code = 0;  ///< si_code, likewise.
  uint64_t address = 0;      ///< Of a fault.
  uint32_t sender_pid = 0;   ///< Of a signal that another process sent.
  bool stack_overflow = false;
  uint32_t path = 0;
  uint32_t omitted_frames = 0;  ///< From the middle of the path.
  bool inside_mpi = false;      ///< It happened under an MPI call, and is no call of MPI_Abort.
  bool peers_depend = false;    ///< The process was part of an MPI program, which cannot go on without it.
  bool is_task = false;

  static void fields(auto& self, auto&& field) {
    field(1, self.process);
    field(2, self.thread);
    field(3, self.task);
    field(4, self.rank);
    field(5, self.time_us);
    field(6, self.kind);
    field(7, self.code);
    field(8, self.signal_code);
    field(9, self.address);
    field(10, self.sender_pid);
    field(11, self.stack_overflow);
    field(12, self.path);
    field(13, self.omitted_frames);
    field(14, self.inside_mpi);
    field(15, self.peers_depend);
    field(16, self.is_task);
  }
};

}  // namespace jobwake
