// Names a failure so that its repeats get the same name, whoever ran them and whatever was rebuilt.
#pragma once

#include <optional>
#include <string>

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

struct Signature {
  std::string
      pattern;  ///< With a star for each part of a message that may differ from one repeat to the next.
  std::string wording;  ///< With the message as it is, for repeats that agree in it.
};

/// Empty if nothing in the job failed or hung.
std::optional<Signature> signature_of(const Diagnosis& diagnosis, const std::string& application);

std::string time_limit_signature(const std::string& application);
/// For a job that Slurm has as failed, and no recording shows why.
std::string unexplained_signature(const std::string& application);

}  // namespace jobwake
