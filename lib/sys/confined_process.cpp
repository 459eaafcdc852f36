#include "lib/sys/confined_process.hpp"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>

#include "lib/sys/acting_as.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

/// libdw maps its files so that they count too, and the largest debug files have gigabytes.
constexpr uint64_t confined_memory_bytes = uint64_t{16} << 30;
constexpr uint64_t max_message_bytes = uint64_t{256} << 20;

void await_socket(const Fd& socket, short event, Instant deadline) {
  pollfd request{socket.get(), event};
  if (TEMP_FAILURE_RETRY(::poll(&request, 1, milliseconds_until(deadline))) <= 0) fail("it took too long");
}

void send_bytes(const Fd& socket, std::string_view bytes, Instant deadline) {
  while (!bytes.empty()) {
    await_socket(socket, POLLOUT, deadline);
    const ssize_t count = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0) fail("its reader has died");
    bytes.remove_prefix(count);
  }
}

void receive_bytes(const Fd& socket, char* into, size_t size, Instant deadline) {
  for (size_t done = 0; done < size;) {
    await_socket(socket, POLLIN, deadline);
    const ssize_t count = ::recv(socket.get(), into + done, size - done, MSG_DONTWAIT);
    if (count <= 0) fail("its reader has died");
    done += count;
  }
}

void send_message(const Fd& socket, std::string_view message, Instant deadline) {
  const uint64_t size = message.size();
  send_bytes(socket, std::string(reinterpret_cast<const char*>(&size), sizeof size).append(message),
             deadline);
}

std::string receive_message(const Fd& socket, Instant deadline) {
  uint64_t size = 0;
  receive_bytes(socket, reinterpret_cast<char*>(&size), sizeof size, deadline);
  if (size > max_message_bytes) fail("it is larger than the limit of {} MiB", max_message_bytes >> 20);
  std::string message(size, '\0');
  receive_bytes(socket, message.data(), size, deadline);
  return message;
}

/// Leaves only the socket and standard error.
void close_callers_files(const Fd& socket) {
  ::dup2(socket.get(), STDIN_FILENO);
  ::dup2(socket.get(), STDOUT_FILENO);
  for (const std::string& name : list_directory("/proc/self/fd")) {
    const int number = parse_number<int>(name).value_or(0);
    if (number > STDERR_FILENO && number != socket.get()) ::close(number);
  }
}

void confine(uid_t user) {
  const uint64_t used_bytes = field_number(read_if_there("/proc/self/status"), "VmData:") << 10;
  const rlimit memory{used_bytes + confined_memory_bytes, used_bytes + confined_memory_bytes};
  // If this fails, a lower limit is in force.
  ::setrlimit(RLIMIT_DATA, &memory);
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  if (user != ::geteuid() && ::chdir("/") != 0) fail_errno("cannot leave the working directory");
  become_user(user);
  // A change of user clears this, so it comes last.
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
}

[[noreturn]] void answer_questions(const Fd& socket, uid_t user, const ConfinedProcess::Answerer& answerer) {
  try {
    close_callers_files(socket);
    confine(user);
    for (;;) {
      const Instant never = Clock::now() + 24h;
      send_message(socket, answerer(receive_message(socket, never)), never);
    }
  } catch (const std::exception&) {
    ::_exit(1);
  }
}

}  // namespace

ConfinedProcess::ConfinedProcess(uid_t user, const Answerer& answerer) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail_errno("cannot make a socket");
  socket_ = Fd(ends[0]);
  const Fd forks_end(ends[1]);
  // Another thread may hold the user database's lock at the fork, so the fork must not need it.
  if (user != ::geteuid()) identity_of(user);
  pid_ = ::fork();
  if (pid_ < 0) fail_errno("cannot start a process");
  if (pid_ == 0) answer_questions(forks_end, user, answerer);
}

ConfinedProcess::~ConfinedProcess() {
  ::kill(pid_, SIGKILL);
  // One that is busy may be stuck on a file system.
  TEMP_FAILURE_RETRY(::waitpid(pid_, nullptr, is_busy_ ? WNOHANG : 0));
}

std::string ConfinedProcess::ask(std::string_view question, Instant deadline) {
  is_busy_ = true;
  send_message(socket_, question, deadline);
  std::string answer = receive_message(socket_, deadline);
  is_busy_ = false;
  return answer;
}

}  // namespace jobwake
