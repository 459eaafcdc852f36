#include "lib/frames/waits.hpp"

#include <unordered_map>

#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using KindsByName = std::unordered_map<std::string_view, WaitKind>;

KindsByName list_wait_kinds() {
  KindsByName kinds;
  const auto add = [&](WaitKind kind, std::string_view names) {
    for (const std::string_view name : split(names, ' ')) kinds.emplace(name, kind);
  };
  add(WaitKind::unknown, "unknown");
  add(WaitKind::stopped, "stopped");
  kinds.emplace("page fault", WaitKind::page_fault);
  add(WaitKind::sleep, "nanosleep clock_nanosleep restart_syscall");
  add(WaitKind::lock, "futex futex_wait futex_waitv pause");
  add(WaitKind::file_lock, "flock fcntl");
  add(WaitKind::signal, "rt_sigsuspend");
  add(WaitKind::child, "wait4 waitid");
  add(WaitKind::poll, "poll ppoll epoll_wait epoll_pwait epoll_pwait2 select pselect6");
  add(WaitKind::message, "recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg mq_timedsend");
  add(WaitKind::read, "read");
  add(WaitKind::sync, "fsync fdatasync sync syncfs msync sync_file_range");
  add(WaitKind::other_io,
      "write pread64 pwrite64 readv writev preadv pwritev preadv2 pwritev2 open openat openat2 creat close "
      "stat fstat lstat statx newfstatat access lseek getdents64 truncate ftruncate fallocate rename "
      "renameat unlink unlinkat mkdir mkdirat rmdir readlink faccessat faccessat2 renameat2 sendfile "
      "copy_file_range io_getevents "
      "io_uring_enter");
  return kinds;
}

}  // namespace

WaitKind wait_kind_of(std::string_view name) {
  static const KindsByName kinds = list_wait_kinds();
  if (name.empty()) return WaitKind::none;
  if (const auto found = kinds.find(name); found != kinds.end()) return found->second;
  const bool is_phrase = name.find(' ') != std::string_view::npos;
  return is_phrase ? WaitKind::unnamed : WaitKind::other;
}

bool has_timeout(std::string_view name, std::span<const uint64_t, 5> arguments) {
  const auto is_milliseconds = [](uint64_t argument) { return static_cast<int32_t>(argument) >= 0; };
  if (name == "poll") return is_milliseconds(arguments[2]);
  if (name == "epoll_wait" || name == "epoll_pwait") return is_milliseconds(arguments[3]);
  if (name == "ppoll") return arguments[2] != 0;
  if (name.starts_with("futex") || name == "epoll_pwait2" || name == "semtimedop") return arguments[3] != 0;
  if (name == "select" || name == "pselect6") return arguments[4] != 0;
  return wait_kind_of(name) == WaitKind::sleep;
}

std::string Wait::words() const {
  if (is_for_gil) return name + " for the GIL";
  if (channel == Channel::file) return name;
  return (name.empty() ? "on a " : name + " on a ") + std::string(channel_name(channel));
}

std::string wait_name_on(std::string_view call, Channel channel) {
  std::string name(call);
  return channel == Channel::file ? name : name.append(":").append(channel_name(channel));
}

Wait wait_named(std::string_view name) {
  const std::string_view call = name.substr(0, name.find(':'));
  Wait wait{std::string(call), wait_kind_of(call)};
  wait.is_for_gil = name == gil_wait_name;
  if (wait.kind == WaitKind::message) wait.channel = Channel::socket;
  for (const Channel channel : {Channel::pipe, Channel::socket, Channel::terminal}) {
    if (name == wait_name_on(call, channel)) wait.channel = channel;
  }
  return wait;
}

}  // namespace jobwake
