// The sentences that open a diagnosis, and that srun prints when a step has failed.
#pragma once

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

/// Sets `headline` and `why`.
void write_headline(Diagnosis& diagnosis, bool names_output);

}  // namespace jobwake
