// A fork that answers questions with one user's rights and bounded memory, for work on untrusted files that
// may block, run on or crash.
#pragma once

#include <functional>
#include <string>

#include "lib/sys/clock.hpp"
#include "lib/sys/handles.hpp"

namespace jobwake {

class ConfinedProcess {
 public:
  using Answerer = std::function<std::string(std::string_view question)>;

  /// `answerer` runs in the fork. If the caller is root, the fork is `user`'s for good.
  ConfinedProcess(uid_t user, const Answerer& answerer);
  ConfinedProcess(const ConfinedProcess&) = delete;
  ~ConfinedProcess();

  /// Throws if the fork has died or has not answered by the deadline. It is then of no more use.
  std::string ask(std::string_view question, Instant deadline);

 private:
  Fd socket_;
  pid_t pid_ = 0;
  bool is_busy_ = false;
};

}  // namespace jobwake
