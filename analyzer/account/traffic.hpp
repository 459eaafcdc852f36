// Divides the bytes that a thread has read and written among files, pipes, sockets and terminals.
//
// The kernel counts all together, and apart only what reached a disk. The rest goes by the calls in which the
// thread was sampled or seen blocked: no one moves many bytes without that.
#pragma once

#include <array>

#include "lib/frames/channels.hpp"
#include "lib/recording/process_records.hpp"

namespace jobwake {

struct Bytes {
  std::array<uint64_t, channel_count> by_channel{};
  uint64_t unknown = 0;

  uint64_t& operator[](Channel channel) { return by_channel[static_cast<size_t>(channel)]; }
  uint64_t operator[](Channel channel) const { return by_channel[static_cast<size_t>(channel)]; }
  void operator+=(const Bytes& more);
};

struct Moved {
  Bytes read;
  Bytes written;

  void operator+=(const Moved& more) {
    read += more.read;
    written += more.written;
  }
};

/// `has_traffic` is that of the recording's `Progress`.
Moved moved_by(const Thread& thread, bool has_traffic);

}  // namespace jobwake
