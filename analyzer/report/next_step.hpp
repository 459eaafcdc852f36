// What a reader of a report should do first.
#pragma once

#include <string>
#include <vector>

#include "analyzer/account/profile.hpp"
#include "analyzer/report/findings/finding.hpp"

namespace jobwake {

/// Printable. Without a finding, it goes by where the time went.
std::string next_step_for(const Profile& profile, const std::vector<Finding>& findings);

}  // namespace jobwake
