// A rank's timeline, in the terms of a profile.
#pragma once

#include <span>

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// `spots` are those of the recording's paths. Empty if the rank has no timeline.
Course course_of(const Recording& recording, uint32_t rank, std::span<const uint32_t> spots);

}  // namespace jobwake
