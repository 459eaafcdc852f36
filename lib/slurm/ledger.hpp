// The accounting's list of all jobs in a span of time.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "lib/slurm/job_state.hpp"

namespace jobwake {

/// One run of a job, or of a component of one.
struct BookedJob {
  std::string job;  ///< As squeue prints it.
  uid_t user = 0;
  uint64_t started_unix_s = 0;
  uint64_t ended_unix_s = 0;  ///< 0 if it has not.
  uint64_t cpus = 0;
  std::string cluster;
  std::string partition;
  std::string account;
  std::string name;
  JobState state;
};

struct Ledger {
  std::optional<std::vector<BookedJob>> jobs;  ///< Empty if there is no accounting, or no answer.
  bool has_accounting = true;
};

/// The jobs that ran at some time in the span, of one user or of all.
Ledger read_ledger(uint64_t since_unix_s, uint64_t until_unix_s, std::optional<uid_t> user);

}  // namespace jobwake
