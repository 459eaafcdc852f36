// The jobs that a mistyped id may have meant.
#pragma once

#include "lib/sys/file.hpp"

namespace jobwake {

/// Up to three that the caller may read and that are one or two slips of the hand away, the likeliest first.
std::vector<std::string> near_jobs(const fs::path& store, const std::string& job);

}  // namespace jobwake
