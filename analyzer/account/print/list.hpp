// The jobs in a store, as `jobwake list` prints them.
#pragma once

#include <string>

#include "analyzer/jobs/outline.hpp"

namespace jobwake {

std::string list_text(const std::vector<JobOutline>& jobs);
std::string list_json(const std::vector<JobOutline>& jobs);

}  // namespace jobwake
