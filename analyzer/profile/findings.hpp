// What a reader must know before trusting or acting on a profile.
#pragma once

#include "analyzer/profile/profile.hpp"

namespace jobwake {

std::vector<Finding> find_findings(const Profile& profile);

void add_gpu_findings(const Profile& profile, std::vector<Finding>& findings);

}  // namespace jobwake
