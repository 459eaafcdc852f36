// What `doctor` and `prune` have found and done.
#pragma once

#include "analyzer/admin/doctor.hpp"
#include "analyzer/admin/prune.hpp"

namespace jobwake {

std::string checks_text(const std::vector<Check>& checks);
std::string checks_json(const std::vector<Check>& checks);

std::string prune_text(const PruneOutcome& outcome);
std::string prune_json(const PruneOutcome& outcome);

}  // namespace jobwake
