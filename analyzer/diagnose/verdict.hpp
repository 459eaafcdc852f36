// The sentences that open a diagnosis, and that srun prints when a step has failed.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// What happened and to whom, in a few printable lines.
std::vector<std::string> verdict_lines(const Diagnosis& diagnosis);

}  // namespace jobwake
