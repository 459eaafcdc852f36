// The times in the logs of Slurm's daemons.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace jobwake {

/// Of a line that starts as in [2026-12-31T23:59:59.123], in local time. There is none if the site's
/// LogTimeFormat is another, or lacks the milliseconds.
std::optional<uint64_t> logged_unix_us(const std::string& line);

}  // namespace jobwake
