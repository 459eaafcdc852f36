// Folded stacks, the input of flame graph tools: one line `root;...;leaf MICROSECONDS` for each path.
#pragma once

#include <string>

#include "analyzer/profile/profile.hpp"

namespace jobwake {

/// `wall` is all the time of all threads, the idle ones too.
enum class Metric { wall, cpu };

std::string folded_text(const Profile& profile, Metric metric);

}  // namespace jobwake
