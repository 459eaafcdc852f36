// The difference of two jobs, for the terminal and for scripts.
#pragma once

#include "analyzer/diff/difference.hpp"

namespace jobwake {

std::string difference_text(const Difference& difference);
std::string difference_json(const Difference& difference);

}  // namespace jobwake
