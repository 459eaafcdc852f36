// Checks what jobwake needs of a site, and says how to mend what it lacks.
#pragma once

#include <map>

#include "config/settings.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/process.hpp"

namespace jobwake {

struct Check {
  /// A warning costs some data; a problem keeps jobs from being profiled, or is unsafe.
  enum class Status : uint8_t { ok, warning, problem };

  std::string name;
  Status status = Status::ok;
  std::string found;
  std::string remedy;
  std::string nodes;  ///< Empty for this machine.
};

struct DoctorsPatient {
  fs::path settings_file;   ///< Empty if there is none.
  fs::path store_override;  ///< Likewise.
};

std::vector<Check> check_this_machine(const DoctorsPatient& patient);

/// Runs the same checks in a profiled job on each node of the list, or of the cluster if that is empty. Nodes
/// with the same answer share one check. `slurm_options` go to srun.
std::vector<Check> check_nodes(const DoctorsPatient& patient, const std::string& node_list,
                               const Words& slurm_options);

/// What such a job prints.
std::string answer_from_node(const DoctorsPatient& patient);

}  // namespace jobwake
