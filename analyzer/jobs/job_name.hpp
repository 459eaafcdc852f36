// The JOB argument of the commands.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace jobwake {

struct JobName {
  std::string job;      ///< 123, 123_4, 123+1, run-PID or "last", without leading zeros.
  std::string step;     ///< Empty for all steps.
  std::string indices;  ///< Of the tasks of an array, as in 1-3,7; empty for all.
};

/// 123 for 123+1: the components of a heterogeneous job are one job.
inline std::string without_component(const std::string& job) { return job.substr(0, job.find('+')); }
/// 123 for 123+1 and for 123_4.
inline std::string leading_id(const std::string& job) { return job.substr(0, job.find_first_of("+_")); }
/// 4 for 123_4.
uint32_t array_index(std::string_view task);

/// Empty if the text has none of those forms, in which case it can only be a path.
std::optional<JobName> parse_job_name(std::string_view text);

}  // namespace jobwake
