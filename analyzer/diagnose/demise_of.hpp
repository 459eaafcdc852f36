// What the account of a job's core time takes from its diagnosis.
#pragma once

#include "analyzer/account/demise.hpp"
#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

inline Demise demise_of(const Diagnosis& diagnosis) {
  const bool has_failed = is_failure(diagnosis.verdict) && diagnosis.verdict != Verdict::timeout;
  const bool has_lost_a_step = diagnosis.failure && !diagnosis.went_on;
  return {has_failed || has_lost_a_step, diagnosis.hang ? diagnosis.hang->duration_us : 0};
}

}  // namespace jobwake
