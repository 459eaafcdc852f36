#include "lib/sys/standard_streams.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "lib/sys/text.hpp"

namespace jobwake {

void reserve_standard_descriptors() {
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // It gets the lowest free number, which is this one.
    if (::fcntl(number, F_GETFD) < 0) ::open("/", O_PATH | O_CLOEXEC);
  }
}

void write_to_stderr(std::string_view text) noexcept {
  sigset_t of_failed_writes;
  sigemptyset(&of_failed_writes);
  sigaddset(&of_failed_writes, SIGPIPE);
  sigaddset(&of_failed_writes, SIGXFSZ);
  sigset_t earlier;
  ::pthread_sigmask(SIG_BLOCK, &of_failed_writes, &earlier);
  while (!text.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(STDERR_FILENO, text.data(), text.size()));
    if (count <= 0) break;
    text.remove_prefix(count);
  }
  const timespec no_wait{};
  if (!text.empty()) ::sigtimedwait(&of_failed_writes, nullptr, &no_wait);
  ::pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void say(std::string_view message) { write_to_stderr("jobwake: " + printable(message) + "\n"); }

}  // namespace jobwake
