// The end of what a process has written to its standard streams. It lies in the process's own memory, where
// the collector reads it when the process fails.
#pragma once

#include <atomic>
#include <cstdint>

namespace jobwake::board {

/// What a program said before so long a silence is no longer about its end.
constexpr uint32_t long_silence_seconds = 10;

/// Where the bytes of a stream lie in their ring.
struct Tail {
  std::atomic<uint64_t> written;
  std::atomic<uint64_t> recent_from;  ///< `written` at the end of the last long silence.
  std::atomic<uint32_t> latest_second;
};

struct Words {
  std::atomic<int32_t> pid;  ///< A fork inherits its parent's, which are not its own.
  std::atomic<bool> has_lost_thread;
  Tail errors;
  Tail output;
  char output_ring[4096];
  char error_ring[16384];
};

}  // namespace jobwake::board
