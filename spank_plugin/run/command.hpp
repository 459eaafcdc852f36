// The user's command under `jobwake run`: forked, held before its exec, and waited for.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <functional>

#include "lib/sys/handles.hpp"

namespace jobwake {

class Command {
 public:
  /// `prepare` runs in the new process.
  Command(char* const* words, const std::function<void()>& prepare);

  pid_t pid() const { return pid_; }

  /// Lets it exec. Returns errno if that failed, else 0.
  int release();

  /// Gives its wait status. Meanwhile passes on the signals that other processes send; the terminal's
  /// reach the command by themselves.
  int wait();

 private:
  pid_t pid_ = -1;
  Fd gate_;
  sigset_t handled_{};
};

/// Ends this process the way that the command ended, but without a core file of its own.
[[noreturn]] void exit_like(int wait_status);

}  // namespace jobwake
