// One end of the socket between a launcher and a helper. Nothing on it waits past a deadline or raises
// SIGPIPE.
#pragma once

#include <span>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// Where a helper finds its end.
constexpr int helper_channel_fd = 3;
constexpr size_t max_fds_per_message = 128;

class MessageChannel {
 public:
  struct Received {
    Message message;
    std::vector<Fd> fds;
  };

  explicit MessageChannel(Fd socket) : socket_(std::move(socket)) {}
  static std::pair<MessageChannel, MessageChannel> make_pair();

  const Fd& fd() const { return socket_; }

  /// False if the other end is gone, or has not made room by the deadline.
  bool send(const Message& message, Instant deadline, std::span<const Fd> fds = {});
  /// Empty if the other end is gone, or silent until the deadline.
  /// A message that is `kept` stays for the next call, and gives new copies of its descriptors each time.
  enum class Afterwards { gone, kept };
  std::optional<Received> receive(Instant deadline, Afterwards afterwards = Afterwards::gone);
  bool peer_gone() const;

 private:
  bool wait_for(short events, Instant deadline) const;

  Fd socket_;
};

}  // namespace jobwake
