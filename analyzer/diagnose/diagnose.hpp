// Puts a diagnosis together from a run's recordings and Slurm's word.
#pragma once

#include <set>

#include "analyzer/diagnose/diagnosis.hpp"

namespace jobwake {

struct Evidence {
  Run run;
  std::optional<SlurmAccount> account;
  /// Whether the job is known to be over, so that a node whose recording has no end is lost.
  bool over = false;
  bool whole_job = true;  ///< No step was asked for.
  /// If the running nodes were asked: those that did not answer.
  std::set<std::string> silent_nodes;
  std::vector<std::string> notes;
  bool read_dwarf = true;
  bool has_no_collector = false;  ///< Every node has answered that it profiles nothing of the job.
};

/// If the run has no files, the evidence must have an account.
Diagnosis diagnose(const Evidence& evidence, Duration hang_time);

}  // namespace jobwake
