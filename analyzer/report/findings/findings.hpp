// What a reader should change about a job, or must know before trusting its profile.
#pragma once

#include "analyzer/account/profile.hpp"
#include "analyzer/report/findings/finding.hpp"
#include "config/settings.hpp"

namespace jobwake {

/// The greatest stake first.
std::vector<Finding> find_findings(const Profile& profile, const Thresholds& thresholds);

/// Of all the findings that there are.
std::vector<std::string_view> finding_ids();

}  // namespace jobwake
