// A report for the terminal: the verdict and the next step, then the evidence.
#pragma once

#include <string>

#include "analyzer/report/report.hpp"

namespace jobwake {

/// Leaves out the functions, places and calls that have less than `min_share` of the time.
std::string report_text(const Report& report, double min_share);

}  // namespace jobwake
