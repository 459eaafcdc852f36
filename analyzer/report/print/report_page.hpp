// A report as one HTML file, which needs no network. Its script and style are installed from share/page.
#pragma once

#include "analyzer/report/report.hpp"

namespace jobwake {

/// Needs a full report.
std::string report_page(const Report& report, double min_share, std::string_view night_link = "");

}  // namespace jobwake
