// The two or three lines that a launcher prints when a step has ended.
#pragma once

#include <optional>
#include <string>

namespace jobwake {

/// What `jobwake summary` says of the job, if it can within a moment.
std::optional<std::string> closing_lines(const std::string& job, const std::string& store,
                                         const std::string& settings_file);

/// A line with the command for the report, for when it cannot.
std::string report_hint(const std::string& job, const std::string& store);

}  // namespace jobwake
