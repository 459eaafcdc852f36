// The plain facts of a run: what ran, where, for how long, and how it ended.
#pragma once

#include <numeric>
#include <optional>

#include "analyzer/jobs/fate.hpp"
#include "analyzer/jobs/runs.hpp"

namespace jobwake {

/// How tasks ended, by their exit statuses.
struct Ending {
  /// `unfinished`: some tasks have no exit status, because they still run or their node was lost.
  enum class State { completed, unfinished, failed, killed } state = State::completed;
  int exit_code = 0;
  int signal = 0;

  bool is_failure() const { return state == State::failed || state == State::killed; }

  static Ending of_wait_status(uint32_t status);
};

struct StepOutline {
  std::string id;
  std::vector<std::string> command;
  std::string node_list;
  uint32_t node_count = 0;
  uint32_t task_count = 0;
  uint64_t started_unix_us = 0;
  uint64_t elapsed_us = 0;
  Ending ending;
  bool has_launched_ranks = false;  ///< Its tasks are launchers such as mpirun, and not its ranks.
  uint32_t launched_rank_count = 0;
  uint32_t recorded_node_count = 0;
  Fate fate;

  uint32_t rank_count() const { return launched_rank_count != 0 ? launched_rank_count : task_count; }
  bool is_script() const { return id.ends_with("batch") || id.ends_with("interactive"); }
  /// None if the list cannot be trusted, or claims far more nodes than have recorded.
  std::vector<std::string> nodes() const;
};

struct JobOutline {
  std::string job;
  uint32_t job_id = 0;
  std::string name;
  std::string user;
  std::string cluster;
  std::string partition;
  std::string account;
  fs::path directory;
  uint64_t started_unix_us = 0;
  uint64_t elapsed_us = 0;
  uint32_t node_count = 0;  ///< Of its widest step, as is the next.
  uint32_t task_count = 0;
  Ending ending;
  std::vector<StepOutline> steps;
  Fate fate;
  std::vector<uint64_t> earlier_runs_us;  ///< Their lengths, if it has been requeued.
  size_t run_count = 1;                   ///< How many runs are added up in it.

  size_t all_run_count() const { return run_count + earlier_runs_us.size(); }
  uint64_t all_runs_us() const {
    return std::accumulate(earlier_runs_us.begin(), earlier_runs_us.end(), elapsed_us);
  }
};

/// Without the fates.
JobOutline outline_of(const Run& run);

/// The tasks of an array as one job, in which each step has its full name.
JobOutline outline_of_array(const std::vector<JobOutline>& tasks);

}  // namespace jobwake
