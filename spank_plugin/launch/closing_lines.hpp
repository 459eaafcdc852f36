// The two or three lines that a launcher prints when a step has ended.
#pragma once

#include <string>

namespace jobwake {

/// What `jobwake summary` says of the job, if it can within a moment; else only the command for the report.
std::string closing_lines(const std::string& job, const std::string& store, const std::string& settings_file);

}  // namespace jobwake
