// Finds what a process runs more of before the MPI calls for which it comes last.
//
// Each piece of work counts with 1 if the process then came last, less the share of that site's calls for
// which it does. What it runs in every step cancels out, and what makes it late remains.
#pragma once

#include <map>

#include "spank_plugin/board/mpi_log.hpp"
#include "spank_plugin/collector/probes/mpi/tick_clock.hpp"
#include "spank_plugin/collector/record/recorder.hpp"

namespace jobwake {

class Lateness {
 public:
  void add(const std::vector<Work>& work, const board::MpiLog& log, const TickClock& clock);
  /// Only the paths that stand out most.
  void write(MpiProcess& record) const;

 private:
  /// Of the stretch that holds this time; 0 if that was too short to be kept, or is too long ago.
  static double weight_at(uint64_t ticks, const board::MpiLog& log);

  uint64_t open_start_ = 0;
  std::map<uint32_t, uint64_t> open_us_;  ///< By path, in the stretch that has not ended.
  std::map<uint32_t, double> extra_us_;
};

/// The same from the rank's own clock, for all paths together.
uint64_t extra_work_ticks(const board::MpiLog& log);

}  // namespace jobwake
