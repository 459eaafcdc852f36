// Lets the collector reach the job's standard error without holding it. A step does not end while anyone has
// that open, and a collector can be stuck beyond SIGKILL. So the descriptor lies in a socket, from which the
// collector takes a copy when it has something to say, and which the launcher empties at the end.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include "spank_plugin/protocol/channel.hpp"

namespace jobwake {

class OutputLocker {
 public:
  /// The end for the collector.
  const Fd& door() const { return ends_.second.fd(); }

  void put_standard_error() {
    const Fd copy(::fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0));
    if (copy) ends_.first.send({.has_output_locker = true}, Clock::now(), {&copy, 1});
  }
  void empty() { ends_.second.receive(Clock::now()); }

 private:
  std::pair<MessageChannel, MessageChannel> ends_ = MessageChannel::make_pair();
};

}  // namespace jobwake
