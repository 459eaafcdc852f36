// What the publisher records of the file that takes a step's standard error. The loader, static programs and
// some tools write there in ways that the rank library does not hear.
#pragma once

#include <optional>

#include "lib/recording/recording.hpp"
#include "spank_plugin/protocol/messages.hpp"

namespace jobwake {

/// Empty if there is nothing to tell.
std::optional<JobOutput> read_job_output(const Assignment& assignment, const Recording& recording);

}  // namespace jobwake
