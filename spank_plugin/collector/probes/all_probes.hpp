// The list of probes.
#pragma once

#include <memory>
#include <vector>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

using Probes = std::vector<std::unique_ptr<Probe>>;

/// Those that this step needs, in the order in which they are called.
Probes make_probes(const ProbeContext& context);

}  // namespace jobwake
