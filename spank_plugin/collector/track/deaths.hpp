// Finds when each task began to die. Slurm reports an exit only once the process has given its memory back,
// which takes seconds for gigabytes, and a script exits only after the program that it waits for.
#pragma once

#include <sys/types.h>

#include <optional>
#include <vector>

#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class Deaths {
 public:
  /// The last thread of a process has ended.
  void add(const Process& process, Instant began);
  /// A task that starts something new has gone on after the deaths so far.
  void forget_those_of(uint32_t task);

  /// So has one that is found at work or at rest after they were over, and not just waiting for a CPU.
  void note_occupied(uint32_t task, Instant time);
  /// Gives the recorder the tasks that have died, and follows the other deaths to their end.
  void update(Recorder& recorder);

  /// The start of the deaths that were under way at this time, or the time itself.
  Instant start_of_those_at(Instant time, std::optional<uint32_t> task = std::nullopt) const;

 private:
  struct Death {
    pid_t pid = 0;
    uint32_t task = 0;
    bool is_task = false;
    Instant began;
    std::optional<Instant> found_over;
    bool outlived = false;  ///< Its task has gone on since.

    /// Whoever waits for it gets as long again to follow, and on a busy node until it has had a CPU.
    bool bears_on(Instant time) const { return !outlived || time <= *found_over + (*found_over - began); }
  };

  std::vector<Death> deaths_;
};

}  // namespace jobwake
