#include "spank_plugin/launch/helper.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>

#include "lib/arch/system_calls.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {
namespace {

// The launcher may have threads, so these call only what is async-signal-safe.

void close_from(int first) {
  constexpr long close_range = 436;
  if (::syscall(close_range, first, ~0U, 0) == 0) return;
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  for (int fd = first; static_cast<rlim_t>(fd) < files.rlim_cur; ++fd) ::close(fd);
}

/// A helper that kept the launcher's standard descriptors would keep the step from ending.
[[noreturn]] void exec_helper(char* const* arguments, int socket) {
  const int moved = ::fcntl(socket, F_DUPFD, helper_channel_fd + 1);
  const int null = ::open("/dev/null", O_RDWR);
  if (moved < 0 || null < 0) ::_exit(127);
  for (int fd = 0; fd < helper_channel_fd; ++fd) ::dup2(null, fd);
  ::dup2(moved, helper_channel_fd);
  close_from(helper_channel_fd + 1);

  // The signals that warn a job of its end are meant for the ranks.
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGPIPE, SIGXCPU, SIGXFSZ}) {
    ::signal(signal, SIG_IGN);
  }
  char* const no_variables[] = {nullptr};
  if (::chdir("/") == 0) ::execve(arguments[0], arguments, no_variables);
  ::_exit(127);
}

}  // namespace

Helper::Helper(const std::filesystem::path& program, const std::string& role, const std::string& spool,
               const Identity& identity) {
  if (::access(program.c_str(), X_OK) != 0) fail_errno("cannot run {}", program.native());
  std::vector<std::string> words{program, role, spool, std::to_string(identity.user),
                                 std::to_string(identity.group)};
  for (const gid_t group : identity.groups) words.push_back(std::to_string(group));
  const std::vector<char*> arguments = argument_pointers(words);

  auto [ours, theirs] = MessageChannel::make_pair();
  // The process in between leaves the helper's pid here.
  const MappedMemory shared = map_shared(Fd(), sizeof(pid_t));
  if (!shared) fail_errno("cannot start {}", program.native());
  auto* helper_pid = reinterpret_cast<pid_t*>(shared.get());

  const pid_t between = ::fork();
  if (between < 0) fail_errno("cannot start {}", program.native());
  if (between == 0) {
    ::setsid();
    // The bare call skips the launcher's fork handlers, whose locks another thread may have held.
    const pid_t helper = arch::bare_fork();
    if (helper == 0) exec_helper(arguments.data(), theirs.fd().get());
    *helper_pid = helper;
    ::_exit(0);
  }
  TEMP_FAILURE_RETRY(::waitpid(between, nullptr, 0));
  if (*helper_pid == 0) throw HelperDied(program.native() + " was killed as it started");
  if (*helper_pid < 0) fail("cannot start {}: no more processes are allowed", program.native());
  pid_ = *helper_pid;
  channel_ = std::move(ours);
}

Helper::~Helper() {
  // While its end of the socket is open, the pid is still its own.
  if (!channel_.peer_gone()) ::kill(pid_, SIGKILL);
}

}  // namespace jobwake
