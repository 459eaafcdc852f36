// The records of where each thread stood.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace jobwake {

/// `in_device_wait` is the kernel's uninterruptible sleep, mostly for a disk or a file server.
enum class ThreadState : uint8_t { running, preempted, blocked, in_device_wait, stopped };

/// What must happen for a blocked thread to go on.
struct Blocker {
  /// The numbers are part of the recording format.
  enum class Kind : uint8_t {
    unknown,
    mutex,  ///< `name` is its variable, or its address.
    thread_end,
    child_end,
    pipe_reader,  ///< The thread writes to a full pipe.
    pipe_writer,
    file_lock,     ///< On the file `name`.
    fifo_partner,  ///< It opens the FIFO `name`.
    file,          ///< A call about the file `name` has not returned.
    connection,    ///< It listens on a socket.
    terminal,
    pool,  ///< Only a diagnosis finds this and the next.
    step
  };

  Kind kind = Kind::unknown;
  std::vector<uint32_t> threads;  ///< Any of these can end the wait. A process is given by its first thread.
  std::string name;
  std::string outsider;  ///< What holds the lock, if that is not of the step.

  bool operator==(const Blocker&) const = default;
  static constexpr bool is_left_out_if_empty = true;
  static void fields(auto& self, auto&& field) {
    field(1, self.kind);
    field(2, self.threads);
    field(3, self.name);
    field(4, self.outsider);
  }
};
constexpr size_t max_awaited_threads = 256;

/// A stretch of time in which a thread showed no progress. That of a thread at work has no length.
struct Standing {
  /// A look this soon after its start may still find that the thread has run, on its way there.
  static constexpr uint64_t settling_us = 500'000;

  uint32_t path = 0;  ///< The latest seen; a root if none was.
  ThreadState state = ThreadState::running;
  std::string object;  ///< The file, pipe or socket that it is blocked on.
  uint64_t since_us = 0;
  uint64_t until_us = 0;
  uint64_t worked_us = 0;  ///< When it last computed, moved bytes or got out of an MPI call.
  uint64_t woke_us = 0;    ///< When it last had a CPU.
  bool is_timed = false;   ///< Its wait would also end by itself.
  uint64_t pulsed_us = 0;  ///< When it last moved a few bytes between two such waits, as a heartbeat does.
  Blocker awaited;
  uint64_t first_woke_us = 0;  ///< When it first had a CPU again after it had settled.

  bool has_woken() const { return woke_us > since_us + settling_us; }

  static void fields(auto& self, auto&& field) {
    field(1, self.path);
    field(2, self.state);
    field(3, self.object);
    field(4, self.since_us);
    field(5, self.until_us);
    field(6, self.worked_us);
    field(7, self.woke_us);
    field(8, self.is_timed);
    field(9, self.pulsed_us);
    field(10, self.awaited);
    field(11, self.first_woke_us);
  }
};

}  // namespace jobwake
