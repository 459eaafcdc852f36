// What Slurm says of a job, through its own commands, which suit whatever release is installed.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include <map>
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
  std::string node_list;
  std::string name;
  std::map<std::string, JobState> step_states;  ///< Only the accounting has them.
};

struct SlurmAnswer {
  std::optional<SlurmAccount> account;
  bool unknown_job = false;  ///< slurmctld has answered, and has no such job.
};

/// slurmctld's word, which it keeps for MinJobAge after the job's end.
SlurmAnswer ask_squeue(const std::string& job, Instant deadline);

/// The accounting's word, if the site has one.
std::optional<SlurmAccount> ask_sacct(const std::string& job, Instant deadline);

}  // namespace jobwake
