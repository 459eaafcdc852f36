// Puts the times of several nodes on one scale, without trusting their clocks.
//
// A node's times count from the step's start there, which Slurm makes nearly the same moment on all. Where a
// node's clock says that it started much earlier or later, either the clock or the launch was off; it was the
// launch only if the step also seems that much longer or shorter there.
#pragma once

#include <map>
#include "analyzer/jobs/runs.hpp"

namespace jobwake {

using Files = std::vector<const NodeRecording*>;

/// The latest that the file knows of, on its node's scale.
uint64_t last_time_us(const NodeRecording& file);

class CommonClock {
 public:
  explicit CommonClock(const Files& files);

  /// In microseconds of Unix time, as most of the nodes have it.
  int64_t common(const NodeRecording& file, uint64_t time_us) const;
  uint64_t local(const NodeRecording& file, int64_t common_us) const;
  /// By how much the node's times may be off against another's.
  int64_t doubt_us(const NodeRecording& file) const { return origins_.at(&file).doubt_us; }
  /// The same, if what was taken for its clock's error may be a late launch after all.
  int64_t utmost_doubt_us(const NodeRecording& file) const { return origins_.at(&file).utmost_doubt_us; }

 private:
  struct Origin {
    int64_t unix_us;
    int64_t doubt_us;
    int64_t utmost_doubt_us;
  };
  std::map<const NodeRecording*, Origin> origins_;
};

}  // namespace jobwake
