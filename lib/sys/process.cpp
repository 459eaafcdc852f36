#include "lib/sys/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/utsname.h>
#include <sys/wait.h>

#include <sys/resource.h>
#include <csignal>

#include "lib/sys/error.hpp"

namespace jobwake {

std::vector<char*> argument_pointers(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  return pointers;
}

Words own_variables(bool (*wanted)(std::string_view)) {
  Words variables;
  for (char** variable = environ; variable && *variable; ++variable) {
    if (wanted(*variable)) variables.emplace_back(*variable);
  }
  return variables;
}

std::string host_name() {
  utsname system{};
  ::uname(&system);
  return system.nodename;
}

void become(Words words) {
  ::execvp(words.front().c_str(), argument_pointers(words).data());
  fail_errno("cannot run {}", words.front());
}

Child::Child(Words words, Words variables) {
  Fd writing[2];
  for (int stream = 0; stream < 2; ++stream) {
    int ends[2];
    if (::pipe2(ends, O_CLOEXEC) != 0) fail_errno("cannot run {}", words.front());
    pipes_[stream] = Fd(ends[0]);
    writing[stream] = Fd(ends[1]);
  }
  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, writing[0].get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&actions, writing[1].get(), STDERR_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  const int error = ::posix_spawnp(&pid_, words.front().c_str(), &actions, &attributes,
                                   argument_pointers(words).data(), argument_pointers(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) fail_errno("cannot run {}", words.front());
}

Child::~Child() { signal(SIGKILL); }

void Child::signal(int number) const {
  if (pid_ > 0) ::kill(pid_, number);
}

void Child::limit_memory(uint64_t bytes) const {
  const rlimit limit{bytes, bytes};
  if (pid_ > 0) ::prlimit(pid_, RLIMIT_DATA, &limit, nullptr);
}

bool Child::read_more(Instant deadline) {
  if (has_closed_output()) return false;
  pollfd requests[] = {{pipes_[0].get(), POLLIN}, {pipes_[1].get(), POLLIN}};
  if (TEMP_FAILURE_RETRY(::poll(requests, 2, milliseconds_until(deadline))) <= 0) return false;
  for (int stream = 0; stream < 2; ++stream) {
    if (!requests[stream].revents) continue;
    char block[65536];
    const ssize_t count = ::read(pipes_[stream].get(), block, sizeof block);
    if (count > 0) {
      texts_[stream].append(block, count);
    } else {
      pipes_[stream] = Fd();
    }
  }
  return true;
}

std::optional<int> Child::finish(Instant deadline) {
  while (read_more(deadline)) {
  }
  if (!has_closed_output() || pid_ == 0) return std::nullopt;
  int status = 0;
  const pid_t pid = std::exchange(pid_, 0);
  TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

}  // namespace jobwake
