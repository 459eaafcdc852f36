// Reads in a failing process's memory what it has written last.
#pragma once

#include "lib/recording/failure_records.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

/// A process that keeps still for the collector.
struct Speaker {
  const LiveProcess& process;
  pid_t thread = 0;
  uint64_t words_address = 0;
  uint32_t second = 0;  ///< Now, by the board's clock.
};

/// With what glibc holds back: the buffer of standard output, and its own message before an abort.
LastWords read_last_words(const Speaker& speaker);

}  // namespace jobwake
