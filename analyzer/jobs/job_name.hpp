// The JOB argument of the commands.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace jobwake {

struct JobName {
  std::string job;   ///< 123, 123_4, 123+1, run-PID or "last", without leading zeros.
  std::string step;  ///< Empty for all steps.
};

/// Empty if the text has none of those forms, in which case it can only be a path.
std::optional<JobName> parse_job_name(std::string_view text);

}  // namespace jobwake
