// The end of what a process has written to its standard streams. It lies in the process's own memory, where
// the collector reads it when the process fails.
#pragma once

#include <atomic>
#include <cstdint>

namespace jobwake::board {

/// What a program said before so long a silence is no longer about its end.
constexpr uint32_t long_silence_seconds = 10;

/// By the flags of a stream of glibc's.
constexpr bool is_fully_buffered(int stream_flags) {
  constexpr int unbuffered = 0x2;
  constexpr int line_buffered = 0x200;
  return (stream_flags & (unbuffered | line_buffered)) == 0;
}

/// Where the bytes of a stream lie in their ring.
struct Tail {
  std::atomic<uint64_t> written;
  std::atomic<uint64_t> recent_from;  ///< `written` at the end of the last long silence.
  std::atomic<uint32_t> latest_second;
};

struct Words {
  std::atomic<int32_t> pid;  ///< A fork inherits its parent's, which are not its own.
  std::atomic<bool> has_lost_thread;
  std::atomic<bool> has_traceback;
  Tail errors;
  Tail output;
  char output_ring[4096] = {};
  char error_ring[16384] = {};
};

}  // namespace jobwake::board
