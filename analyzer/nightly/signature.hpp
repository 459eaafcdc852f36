// Names a failure so that its repeats get the same name, whoever ran them and whatever was rebuilt.
#pragma once

#include "analyzer/nightly/summary.hpp"

namespace jobwake {

/// Empty if the job completed, or was cancelled while it made progress.
std::optional<FailureSummary> summarize_failure(const Diagnosis& diagnosis, const std::string& application);

}  // namespace jobwake
