#include "analyzer/live/as_owner.hpp"

#include <spawn.h>
#include <sys/wait.h>

#include <csignal>

#include "lib/slurm/query.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/user.hpp"

namespace jobwake {
namespace {

/// In a session of its own, a process of the owner's cannot type into root's terminal. The terminal's signals
/// do not reach it there, so they are passed on.
int run_in_own_session(Words words, Words variables) {
  sigset_t awaited;
  sigemptyset(&awaited);
  for (const int signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH}) sigaddset(&awaited, signal);
  sigset_t earlier;
  ::sigprocmask(SIG_BLOCK, &awaited, &earlier);
  ::signal(SIGCHLD, SIG_DFL);

  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setsigmask(&attributes, &earlier);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
  pid_t pid = 0;
  const int error = ::posix_spawnp(&pid, words.front().c_str(), nullptr, &attributes,
                                   argument_pointers(words).data(), argument_pointers(variables).data());
  ::posix_spawnattr_destroy(&attributes);
  errno = error;
  if (error != 0) fail_errno("cannot run {}", words.front());

  int status = 0;
  while (::waitpid(pid, &status, WNOHANG) == 0) {
    const int signal = ::sigwaitinfo(&awaited, nullptr);
    if (signal > 0 && signal != SIGCHLD) ::kill(pid, signal);
  }
  constexpr int shells_signal_base = 128;
  return WIFEXITED(status) ? WEXITSTATUS(status) : shells_signal_base + WTERMSIG(status);
}

}  // namespace

Words words_as_owner(uid_t owner, const Words& words) {
  if (owner == ::geteuid()) return words;
  const Words identity{fmt::format("--reuid={}", owner), fmt::format("--regid={}", primary_group(owner))};
  return Words{"setpriv"} + identity + Words{"--init-groups", "env", "-C", "/"} + words;
}

Words variables_for_owner(uid_t owner) {
  if (owner == ::geteuid()) return variables_outside_allocation();
  return own_variables([](std::string_view variable) {
    return starts_with_any(variable,
                           {"PATH=", "SLURM_CONF=", "SLURM_CONF_SERVER=", "LD_LIBRARY_PATH=", "TERM="});
  });
}

void hand_over_to_owner(uid_t owner, const Words& words) {
  Words variables = variables_for_owner(owner);
  if (owner != ::geteuid()) std::exit(run_in_own_session(words_as_owner(owner, words), variables));
  std::vector<char*> pointers = argument_pointers(variables);
  environ = pointers.data();
  become(words);
}

}  // namespace jobwake
