#include "spank_plugin/launch/closing_lines.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <csignal>
#include <optional>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"
#include "lib/sys/installation.hpp"
#include "lib/sys/process.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr Duration patience = 2s;

/// The program's standard output; empty unless it has ended by the deadline.
std::optional<std::string> output_of(std::vector<std::string> words, Instant deadline) {
  int ends[2];
  if (::pipe2(ends, O_CLOEXEC) != 0) return std::nullopt;
  const Fd reading(ends[0]);
  Fd writing(ends[1]);
  const std::vector<char*> arguments = argument_pointers(words);

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_adddup2(&actions, writing.get(), STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  ::posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  ::posix_spawn_file_actions_destroy(&actions);
  writing = Fd();
  if (error != 0) return std::nullopt;

  std::string output;
  pollfd request{reading.get(), POLLIN};
  while (TEMP_FAILURE_RETRY(::poll(&request, 1, milliseconds_until(deadline))) > 0) {
    char block[4096];
    const ssize_t count = ::read(reading.get(), block, sizeof block);
    if (count <= 0) {
      int status = 0;
      ::waitpid(child, &status, 0);
      return WIFEXITED(status) && WEXITSTATUS(status) <= 1 ? std::optional(output) : std::nullopt;
    }
    output.append(block, count);
  }
  // Not waited for: it may be stuck on the store, and the launcher is about to exit.
  ::kill(child, SIGKILL);
  return std::nullopt;
}

}  // namespace

std::string closing_lines(const std::string& job, const std::string& store) {
  const auto summary = output_of({Installation::of_this_code().command(), "summary", job, "--store", store},
                                 Clock::now() + patience);
  return summary.value_or("jobwake: for the report, run: jobwake report " + job + " --store " +
                          printable(shell_word(store)) + "\n");
}

}  // namespace jobwake
