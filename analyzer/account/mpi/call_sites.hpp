// Adds up MPI's calls by call site, and divides their time into waiting for a late rank and moving data.
//
// The rank that comes last for a call waits for no one, so its time there is what the data takes. Where calls
// are short, that would make noise look like waiting; so no more counts as waiting than the ranks' uneven
// work can explain, unless it is far too long for noise.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "analyzer/account/mpi/mpi_names.hpp"
#include "lib/recording/mpi_records.hpp"

namespace jobwake {

/// Over all ranks.
struct MpiCallSite {
  uint32_t function = 0;
  uint32_t location = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  double time_us = 0;
  double wait_us = 0;
};

struct StepInMpi {
  /// The mean rank's wait beyond that for the rank with the most work. It comes from an imbalance that moves.
  double moving_wait_us = 0;
  /// Of the time that the rank with the most work spends in the recorded calls.
  double moving_share = 0;
  /// The time of moving data, by the size of the messages.
  double small_us = 0;
  double large_us = 0;
  double transfer_us = 0;
  uint64_t small_count = 0;
  uint64_t small_bytes = 0;
  uint64_t large_count = 0;
  uint64_t large_bytes = 0;
  /// By node of the call tree: what the ranks ran more of when they were late.
  std::map<uint32_t, double> lateness_us;

  /// Of a rank's sampled time in MPI, which lacks its wait for a CPU there and may have MPI_Init.
  double moving_part_of(double mpi_us) const { return std::min(moving_wait_us, moving_share * mpi_us); }
};

struct MpiProfile {
  std::vector<MpiCallSite> call_sites;     ///< The longest first.
  std::map<std::string, StepInMpi> steps;  ///< By JOB.STEP.
};

class CallSiteLedger {
 public:
  void add(const MpiProcess& process, const std::string& step, uint32_t rank, const PlaceOfPath& place_of,
           const PlaceOfPath& node_of);
  MpiProfile take();

 private:
  struct Sums {
    MpiCallSite all;
    double least_late_us = -1;  ///< Of one call, by the rank with the least; negative without any.
  };
  struct Step {
    std::map<std::tuple<uint32_t, uint32_t, uint32_t>, Sums>
        sites;  ///< By function, location and class of size.
    std::map<uint32_t, double> time_by_rank_us;
    double extra_work_us = 0;
    double evident_wait_us = 0;
    StepInMpi result;
  };

  static void divide_time(Step& step);
  static void classify_sizes(Step& step);

  std::map<std::string, Step> steps_;
};

}  // namespace jobwake
