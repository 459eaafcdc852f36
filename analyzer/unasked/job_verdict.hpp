// The few lines with which a batch job's output ends.
#pragma once

#include "analyzer/report/report.hpp"

namespace jobwake {

/// It has failed or hung, and was not merely called off.
bool has_failed(const Report& report);

/// At most six. The last has the command for more. With `only_if_failed`, there may be none.
std::vector<std::string> verdict_lines(const JobRequest& request, bool only_if_failed);

}  // namespace jobwake
