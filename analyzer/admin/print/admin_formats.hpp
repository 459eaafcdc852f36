// What `doctor`, `prune` and `setup-store` have found and done.
#pragma once

#include "analyzer/admin/tasks.hpp"

namespace jobwake {

std::string checks_text(const std::vector<Check>& checks);
std::string checks_json(const std::vector<Check>& checks);

std::string prune_text(const PruneOutcome& outcome);
std::string prune_json(const PruneOutcome& outcome);

std::string ready_store_text(const ReadyStore& store);

}  // namespace jobwake
