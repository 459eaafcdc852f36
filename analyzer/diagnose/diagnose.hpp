// Puts a diagnosis together from a job's ending and its recordings.
#pragma once

#include "analyzer/account/ending/evidence.hpp"
#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

struct DiagnosisOptions {
  Duration hang_time;  ///< [diagnosis] hang_seconds.
  bool read_dwarf = true;
  bool names_output = false;  ///< The headline says where the job's output is, which is read for the line.
};

Diagnosis diagnose(const Evidence& evidence, const DiagnosisOptions& options);

}  // namespace jobwake
