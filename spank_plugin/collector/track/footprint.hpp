// How much memory a rank's processes and a node's hold together, with shared pages counted once.
//
// /proc/PID/status costs the same at any size, but has a shared page in each process that maps it. Which
// pages are shared takes a walk of the page tables, so that is asked rarely, and only where it matters.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "lib/sys/clock.hpp"

namespace jobwake {

class ProcessTable;
class Recorder;
struct LiveProcess;

/// In KiB, as last read.
struct Footprint {
  uint64_t anonymous = 0;
  uint64_t of_files = 0;
  uint64_t shared_memory = 0;
  uint64_t swapped = 0;
  uint64_t peak = 0;
  uint64_t unseen = 0;  ///< By so much a new peak between the last two readings was above the last.
  std::optional<uint64_t> inherited;   ///< Of a fork: the anonymous memory that it still shares.
  uint64_t part_of_shared_memory = 0;  ///< Each page divided by its users.

  uint64_t resident() const { return anonymous + of_files + shared_memory; }
  void read(std::string_view status);
  void note_peak(uint64_t kib);
};

class Footprints {
 public:
  /// After a survey. Records the ranks' memory over time and their peaks, and gives that of all ranks in KiB.
  uint64_t update(const ProcessTable& table, Recorder& recorder);

 private:
  Instant next_walk_;
};

/// For a process that has ended with a peak above all that was seen of it.
void note_last_peak(const LiveProcess& ended, const ProcessTable& table, Recorder& recorder);

}  // namespace jobwake
