// What Slurm says of a job, through its own commands, which suit whatever release is installed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include <map>
#include <vector>
#include "lib/slurm/job_state.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

/// Between a node's clock and slurmctld's. munge refuses a node that is further off.
constexpr uint64_t clock_slack_s = 300;

struct SlurmAccount {
  std::string job;  ///< As squeue prints it.
  uint32_t job_id = 0;
  uid_t user = 0;
  JobState state;
  int exit_code = 0;
  int signal = 0;
  uint64_t started_unix_s = 0;  ///< 0 if it has not.
  uint64_t ended_unix_s = 0;
  uint64_t time_limit_s = 0;  ///< 0 if it has none of its own.
  std::string node_list;
  std::string name;
  std::map<std::string, JobState> step_states;  ///< Only the accounting has them.

  bool is_of(const std::string& id) const { return job == id || std::to_string(job_id) == id; }
};

struct SlurmAnswer {
  std::vector<SlurmAccount> accounts;  ///< An array's own id also gives its other tasks.
  bool answered = false;               ///< So Slurm does not know the jobs that are missing.

  /// Its latest run; null if there is none.
  const SlurmAccount* of(const std::string& job) const;
};

/// slurmctld's word, which it keeps for MinJobAge after a job's end.
SlurmAnswer ask_squeue(const std::vector<std::string>& jobs, Instant deadline);

/// The accounting's word on each run, if the site has one.
SlurmAnswer ask_sacct(const std::vector<std::string>& jobs, Instant deadline);

}  // namespace jobwake
