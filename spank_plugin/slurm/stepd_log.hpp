// What slurmstepd has logged of its step. It tells its plugins nothing of why it ends a step, but on the
// step's first node it logs that, as in: *** STEP 7.0 ON n1 CANCELLED AT ... DUE TO TIME LIMIT ***
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/slurm/job_state.hpp"

namespace jobwake {

struct LoggedState {
  /// `running` if it has not begun to end the step; `unknown` if the log is no file, as with syslog.
  JobState state;
  std::optional<uint64_t> since_unix_us;
};

class StepdLog {
 public:
  StepdLog(uint32_t job_id, const std::string& step);

  LoggedState state() const;

 private:
  std::string heading_;
  int descriptor_ = -1;
  uint64_t start_bytes_ = 0;
};

}  // namespace jobwake
