// What the ending of a job is decided on.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analyzer/jobs/lookup.hpp"
#include "lib/slurm/account.hpp"

namespace jobwake {

struct Evidence {
  Run run;  ///< If it has no files, there must be an account.
  std::optional<SlurmAccount> account;
  /// Whether the job is known to be over, so that a node whose recording has no end is lost.
  bool over = false;
  bool whole_job = true;  ///< No step was asked for.
  /// If the running nodes were asked: those that did not answer.
  std::set<std::string> silent_nodes;
  std::vector<std::string> notes;
  bool has_no_collector = false;          ///< Every node has answered that it profiles nothing of the job.
  std::vector<uint64_t> earlier_runs_us;  ///< Their lengths, if the job has been requeued.
};

/// Without Slurm's word: of each task of an array, or else of the one run.
std::vector<Evidence> evidence_of(const FoundJob& job);

}  // namespace jobwake
