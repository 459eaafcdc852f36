// What `doctor`, `prune` and `setup-store` do, given their arguments.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/admin/doctor.hpp"
#include "analyzer/admin/prune.hpp"
#include "analyzer/jobs/store_choice.hpp"

namespace jobwake {

DoctorsPatient patient_of(const StoreChoice& choice);

/// This machine, and the nodes of the list if there is one. An empty list means all.
std::vector<Check> examine(const StoreChoice& choice, const std::optional<std::string>& nodes,
                           const Words& slurm_options);

/// A personal store has the bound of the settings, unless a size is given.
PruneOutcome prune_store(const StoreChoice& choice, PruneRequest request);

/// Its sentences are printable.
struct ReadyStore {
  std::string summary;
  std::string next_step;  ///< Empty if the settings name this store already.
};

/// An empty directory means the store of the arguments or the settings.
ReadyStore make_store_ready(const StoreChoice& choice, const std::string& directory,
                            const std::string& group);

}  // namespace jobwake
