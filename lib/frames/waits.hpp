// What a blocked thread waits for, by the name that the collector has given its wait.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include "lib/frames/channels.hpp"

namespace jobwake {

enum class WaitKind : uint8_t {
  none,     ///< It is not blocked.
  unknown,  ///< /proc would not tell.
  stopped,
  unnamed,  ///< In a system call that is known by number only.
  page_fault,
  sleep,
  lock,  ///< For another thread, or for ever.
  file_lock,
  signal,  ///< As some shells wait for their children.
  child,
  poll,  ///< For any of several descriptors, and often with a timeout.
  message,
  read,  ///< From a file, a pipe or a terminal.
  sync,
  other_io,
  other
};

WaitKind wait_kind_of(std::string_view name);

/// Whether a system call with these arguments would also end by itself.
bool has_timeout(std::string_view name, std::span<const uint64_t, 5> arguments);

inline bool is_io(WaitKind kind) {
  return kind == WaitKind::read || kind == WaitKind::sync || kind == WaitKind::other_io;
}

struct Wait {
  std::string name;  ///< Mostly a system call's.
  WaitKind kind = WaitKind::none;
  Channel channel = Channel::file;
  bool is_for_gil = false;

  /// As in "read on a pipe".
  std::string words() const;
  explicit operator bool() const { return kind != WaitKind::none; }
};

/// A recording names a call on another channel than a file as in "read:pipe". A thread that runs in such a
/// call has ":pipe", which gives no wait but the channel.
std::string wait_name_on(std::string_view call, Channel channel);
/// The name of a wait for Python's global interpreter lock.
constexpr std::string_view gil_wait_name = "futex:GIL";
Wait wait_named(std::string_view name);

}  // namespace jobwake
