// Asks Slurm about the step.
#pragma once

#include <slurm/spank.h>

#include "config/policy.hpp"
#include "spank_plugin/launch/assignment.hpp"
#include "spank_plugin/launch/helper.hpp"

namespace jobwake {

/// Zero if this context does not know it. `Value` must be the type that spank.h gives for the item.
template <class Value>
Value item(spank_t spank, spank_item_t which) {
  Value value{};
  spank_get_item(spank, which, &value);
  return value;
}

char** command_of(spank_t spank);

/// A number, "batch", "extern" or "interactive".
std::string step_id(spank_t spank);

// These work in slurmstepd only.
std::string node_name();
/// Before release 24.05, `sbatch --export` drops the option, but not its copy for the prolog.
std::optional<std::string> options_lost_in_export(spank_t spank);
StepFacts step_facts(spank_t spank);
Identity job_identity(spank_t spank);
Assignment assignment_for(spank_t spank, Settings settings);

}  // namespace jobwake
