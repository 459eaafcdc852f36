#include "spank_plugin/protocol/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cstring>

#include "lib/recording/wire.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

/// Below the default size of a socket's buffer.
constexpr size_t max_message_bytes = size_t{192} << 10;

struct ControlBuffer {
  alignas(cmsghdr) char bytes[CMSG_SPACE(max_fds_per_message * sizeof(int))] = {};
};

}  // namespace

std::pair<MessageChannel, MessageChannel> MessageChannel::make_pair() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0)
    fail_errno("cannot make a socket");
  return {MessageChannel(Fd(ends[0])), MessageChannel(Fd(ends[1]))};
}

bool MessageChannel::wait_for(short events, Instant deadline) const {
  pollfd request{socket_.get(), events};
  for (;;) {
    const int ready = ::poll(&request, 1, milliseconds_until(deadline));
    if (ready > 0) return true;
    if (Clock::now() >= deadline || (ready < 0 && errno != EINTR)) return false;
  }
}

bool MessageChannel::peer_gone() const { return wait_for(POLLRDHUP, Clock::now()); }

bool MessageChannel::send(const Message& message, Instant deadline, std::span<const Fd> fds) {
  std::string bytes = wire::encode(message);
  iovec data{bytes.data(), bytes.size()};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1};
  ControlBuffer control;
  if (!fds.empty()) {
    header.msg_control = control.bytes;
    header.msg_controllen = CMSG_SPACE(fds.size() * sizeof(int));
    cmsghdr* rights = CMSG_FIRSTHDR(&header);
    *rights = {
        .cmsg_len = CMSG_LEN(fds.size() * sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    for (size_t i = 0; i < fds.size(); ++i) {
      const int fd = fds[i].get();
      std::memcpy(CMSG_DATA(rights) + i * sizeof fd, &fd, sizeof fd);
    }
  }
  while (::sendmsg(socket_.get(), &header, MSG_NOSIGNAL) < 0) {
    if ((errno != EAGAIN && errno != EINTR) || !wait_for(POLLOUT, deadline)) return false;
  }
  return true;
}

std::optional<MessageChannel::Received> MessageChannel::receive(Instant deadline, Afterwards afterwards) {
  const int flags = MSG_CMSG_CLOEXEC | (afterwards == Afterwards::kept ? MSG_PEEK : 0);
  std::string bytes(max_message_bytes, '\0');
  iovec data{bytes.data(), bytes.size()};
  ControlBuffer control;
  msghdr header{.msg_iov = &data,
                .msg_iovlen = 1,
                .msg_control = control.bytes,
                .msg_controllen = sizeof control.bytes};
  ssize_t size = 0;
  while ((size = ::recvmsg(socket_.get(), &header, flags)) < 0) {
    // A peer that leaves with messages unread resets the socket once; its own last words are still there.
    if (errno == ECONNRESET) continue;
    if ((errno != EAGAIN && errno != EINTR) || !wait_for(POLLIN, deadline)) return std::nullopt;
  }
  if (size == 0) return std::nullopt;

  Received received;
  if (const cmsghdr* rights = CMSG_FIRSTHDR(&header); rights && rights->cmsg_type == SCM_RIGHTS) {
    for (size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(rights) + at, sizeof fd);
      received.fds.emplace_back(fd);
    }
  }
  received.message =
      wire::Decoder(max_message_bytes * 64).decode<Message>({bytes.data(), static_cast<size_t>(size)});
  return received;
}

}  // namespace jobwake
