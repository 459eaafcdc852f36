// Which call paths gained or lost time between two jobs: the model behind `diff`.
#pragma once

#include "analyzer/report/report.hpp"

namespace jobwake {

/// A time in the two jobs, in microseconds.
struct TimePair {
  double before = 0;
  double after = 0;
  double variance = 0;  ///< Of their difference, from sampling.

  double change() const { return after - before; }
  /// The change that sampling alone does not reach, even among thousands of paths.
  double noise() const;
  void operator+=(const TimePair& more) {
    before += more.before;
    after += more.after;
    variance += more.variance;
  }
};

/// A function on a path, with its line in each job that has it there.
struct SharedFrame {
  uint32_t before = no_location;
  uint32_t after = no_location;
};

struct PathChange {
  std::vector<SharedFrame> frames;  ///< Innermost first.
  TimePair time;                    ///< With that of the callees that have no change of their own.
};

struct DifferenceOptions {
  bool summed = false;  ///< Over all ranks, instead of per rank.
  double min_share = 0.01;
};

struct Difference {
  Report before;
  Report after;
  bool summed = false;
  TimePair time;
  std::array<TimePair, activity_count> activities;
  std::vector<PathChange> changes;     ///< The largest first.
  std::string headline;                ///< Printable.
  std::vector<Finding> findings_gone;  ///< Those of the first job alone.
  std::vector<Finding> findings_come;
};

Difference compare(Report before, Report after, const DifferenceOptions& options);

/// Throws unless both have a recorded rank.
Difference compare_jobs(const ReportRequest& before, const ReportRequest& after,
                        const DifferenceOptions& options);

}  // namespace jobwake
