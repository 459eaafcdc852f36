#include "lib/frames/channels.hpp"

#include "lib/sys/text.hpp"

namespace jobwake {

std::string_view channel_name(Channel channel) {
  constexpr std::string_view names[] = {"file", "pipe", "socket", "terminal"};
  return names[static_cast<size_t>(channel)];
}

std::optional<Channel> channel_of(std::string_view target) {
  if (target.starts_with("pipe:")) return Channel::pipe;
  if (target.starts_with("socket:")) return Channel::socket;
  if (starts_with_any(target, {"/dev/pts/", "/dev/tty", "/dev/ptmx"})) return Channel::terminal;
  return target.starts_with('/') ? std::optional(Channel::file) : std::nullopt;
}

std::optional<Direction> direction_of(std::string_view call) {
  for (const std::string_view prefix : {"__GI_", "__libc_", "__"}) {
    if (call.starts_with(prefix)) call.remove_prefix(prefix.size());
  }
  if (call == "read" || call == "readv" || call == "read_nocancel" || call.starts_with("pread"))
    return Direction::in;
  if (call == "write" || call == "writev" || call == "write_nocancel" || call.starts_with("pwrite"))
    return Direction::out;
  return std::nullopt;
}

}  // namespace jobwake
