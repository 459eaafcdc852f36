// A report as one HTML file, which needs no network. Its script and style are installed from share/page.
#pragma once

#include "analyzer/diagnosis/diagnosis.hpp"
#include "analyzer/profile/profile.hpp"

namespace jobwake {

/// Needs the ranks' `spot_times` and courses. `diagnosis` may be null.
std::string report_page(const Profile& profile, const Diagnosis* diagnosis, double min_share);

}  // namespace jobwake
