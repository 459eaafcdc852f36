#include "spank_plugin/collector/probes/failures/guest_probe.hpp"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <cstring>

#include "lib/sys/thread_ids.hpp"
#include "spank_plugin/board/bell.hpp"
#include "spank_plugin/board/guest_door.hpp"

namespace jobwake {

namespace {

struct Visit {
  board::Notice notice{};
  sockaddr_un sender{};
  socklen_t sender_size = 0;
  ucred identity{};
};

/// Empty for anything but a whole notice from this user. Any user can write to the door.
std::optional<Visit> receive_visit(const Fd& door) {
  Visit visit;
  iovec body{&visit.notice, sizeof visit.notice};
  // With no room for descriptors, the kernel drops those that are sent along.
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(ucred))];
  msghdr message{&visit.sender, sizeof visit.sender, &body, 1, control, sizeof control};
  if (::recvmsg(door.get(), &message, 0) != sizeof visit.notice) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (!header || header->cmsg_type != SCM_CREDENTIALS) return std::nullopt;
  std::memcpy(&visit.identity, CMSG_DATA(header), sizeof visit.identity);
  visit.sender_size = message.msg_namelen;
  return visit.identity.uid == ::geteuid() ? std::optional(visit) : std::nullopt;
}

void give_real_ids(board::Notice& notice, pid_t process) {
  const pid_t inner = notice.now.tid;
  notice.pid = process;
  notice.now.tid = outer_id_of(process, inner);
  for (board::Moment& fault : notice.handled) fault.tid = fault.tid == inner ? notice.now.tid : 0;
}

}  // namespace

GuestProbe::GuestProbe(const ProbeContext& context)
    : shared_(**context.board), door_(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0)) {
  const board::GuestDoor name(shared_.key);
  const int on = 1;
  if (::setsockopt(door_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      ::bind(door_.get(), reinterpret_cast<const sockaddr*>(&name.address), name.size) != 0)
    return;
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
  } catch (const std::system_error&) {
    door_ = Fd();
  }
}

GuestProbe::~GuestProbe() {
  thread_.request_stop();
  ::shutdown(door_.get(), SHUT_RDWR);
}

void GuestProbe::serve(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    std::optional<Visit> visit = receive_visit(door_);
    if (!visit) continue;
    board::Notice& notice = visit->notice;
    if (notice.kind != board::Notice::Kind::minor_exit || !shared_.spares_minor_exits) {
      give_real_ids(notice, visit->identity.pid);
      post_and_wait(notice, stop);
    }
    ::sendto(door_.get(), &notice, sizeof notice, MSG_DONTWAIT | MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&visit->sender), visit->sender_size);
  }
}

void GuestProbe::post_and_wait(board::Notice& notice, const std::stop_token& stop) {
  const timespec pause{0, 100'000'000};
  uint32_t place = 0;
  while ((place = shared_.notice_places.take(board::max_notices)) == board::max_notices) {
    if (stop.stop_requested()) return;
    ::nanosleep(&pause, nullptr);
  }
  shared_.notices[place] = notice;
  std::atomic<uint32_t>& answers = shared_.notice_answers[place];
  const uint32_t answers_before = answers;
  shared_.notice_places.fills[place] = board::Fill::full;
  board::ring(shared_.bell);
  while (answers == answers_before && !stop.stop_requested())
    ::syscall(SYS_futex, &answers, FUTEX_WAIT, answers_before, &pause);
  // Another process may have taken the place by now.
  if (const board::Notice answer = shared_.notices[place]; answer.pid == notice.pid) notice = answer;
}

}  // namespace jobwake
