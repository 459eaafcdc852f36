// The directories of which Slurm gives each job its own, and removes them with it.
#pragma once

#include <string>
#include <vector>

#include "analyzer/admin/checks.hpp"

namespace jobwake {

/// By job_container.conf or namespace.yaml, for any node. None if the site has no such plugin.
std::vector<std::string> private_directories(const SlurmParameters& slurm);

}  // namespace jobwake
