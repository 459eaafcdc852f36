// The report's part on GPUs.
#pragma once

#include "analyzer/account/profile.hpp"
#include "analyzer/format/json.hpp"

namespace jobwake {

/// Empty for a job that has nothing to do with GPUs. It leaves out what has less than `min_share` of the GPU
/// time.
std::string gpu_sections(const Profile& profile, double min_share);
Json gpu_json(const Profile& profile);

}  // namespace jobwake
