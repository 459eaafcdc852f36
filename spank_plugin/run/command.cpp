#include "spank_plugin/run/command.hpp"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cstdlib>

#include "lib/sys/error.hpp"

namespace jobwake {

Command::Command(char* const* words, const std::function<void()>& prepare) {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) fail_errno("cannot make a socket");
  gate_ = Fd(ends[0]);
  const Fd child_end(ends[1]);

  sigemptyset(&handled_);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&handled_, signal);
  sigset_t inherited_mask;
  ::sigprocmask(SIG_BLOCK, &handled_, &inherited_mask);
  // If SIGCHLD came to us ignored, the command's status would be lost.
  const auto inherited_action = ::signal(SIGCHLD, SIG_DFL);

  pid_ = ::fork();
  if (pid_ < 0) fail_errno("cannot start {}", words[0]);
  if (pid_ > 0) return;
  gate_ = Fd();
  ::signal(SIGCHLD, inherited_action);
  ::sigprocmask(SIG_SETMASK, &inherited_mask, nullptr);
  prepare();
  char nothing = 0;
  TEMP_FAILURE_RETRY(::read(child_end.get(), &nothing, 1));
  ::execvp(words[0], words);
  const int error = errno;
  ::send(child_end.get(), &error, sizeof error, MSG_NOSIGNAL);
  ::_exit(error == ENOENT ? 127 : 126);
}

int Command::release() {
  ::shutdown(gate_.get(), SHUT_WR);
  int error = 0;
  return TEMP_FAILURE_RETRY(::read(gate_.get(), &error, sizeof error)) == sizeof error ? error : 0;
}

int Command::wait() {
  int status = 0;
  while (::waitpid(pid_, &status, WNOHANG) == 0) {
    siginfo_t info{};
    const int signal = ::sigwaitinfo(&handled_, &info);
    if (signal > 0 && signal != SIGCHLD && info.si_code <= SI_USER && info.si_pid != pid_)
      ::kill(pid_, signal);
  }
  return status;
}

void exit_like(int wait_status) {
  if (WIFSIGNALED(wait_status)) {
    const int signal = WTERMSIG(wait_status);
    ::prctl(PR_SET_DUMPABLE, 0);
    ::signal(signal, SIG_DFL);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    ::sigprocmask(SIG_UNBLOCK, &only, nullptr);
    ::raise(signal);
    std::exit(128 + signal);
  }
  std::exit(WEXITSTATUS(wait_status));
}

}  // namespace jobwake
