// Tells a user who waits how far the reading has come.
#pragma once

#include <cstddef>

#include "lib/sys/clock.hpp"

namespace jobwake {

/// A count on standard error, if that is a terminal and the work has taken a second. It is erased at the end.
class ProgressLine {
 public:
  explicit ProgressLine(const char* noun = "recording") : noun_(noun) {}
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { erase(); }

  void show(size_t done, size_t all);
  void erase();

 private:
  const char* noun_;
  Instant due_ = Clock::now() + 1s;
  bool shown_ = false;
};

}  // namespace jobwake
