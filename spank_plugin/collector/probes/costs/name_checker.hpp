// Learns whether a few of the files that the job has looked up exist. A file server may hang, so that runs in
// a thread, and only one at a time.
#pragma once

#include <sys/types.h>

#include <future>
#include <optional>
#include <string>
#include <vector>

#include "lib/sys/clock.hpp"

namespace jobwake {

struct NameCheck {
  uint32_t row = 0;
  pid_t process = 0;  ///< The path is as that sees it.
  std::string path;
  bool was_looked_up = false;  ///< Otherwise only its directory is of interest.
  // The answer.
  std::optional<bool> is_missing;
  std::string real_directory;  ///< The innermost that exists, without links; empty if unknown.
};

class NameChecker {
 public:
  /// Most are dropped.
  void offer(NameCheck check);
  /// Gives the answers that have come, and starts on the next few.
  std::vector<NameCheck> take_answers(Instant now);

 private:
  std::vector<NameCheck> offered_;
  size_t offer_count_ = 0;
  size_t batch_count_ = 0;
  Instant next_batch_;
  std::future<std::vector<NameCheck>> answers_;
};

}  // namespace jobwake
