// Ties kernels to their cubins, and to the call paths that launch them.
#pragma once

#include "analyzer/account/profile.hpp"

namespace jobwake {

/// By kind and name, then by the node of the call tree in which the launching path ends.
using TracedWork = std::map<std::pair<GpuWork::Kind, std::string>, std::map<uint32_t, GpuAmounts>>;

/// Fills in the profile's kernels and copies, from the tracer's work and from samples in the compiler's
/// launch stubs. Needs its call tree and GPUs. Gives what could not be read.
std::vector<std::string> link_kernels(const std::vector<JobCubin>& cubins, const TracedWork& work,
                                      Profile& profile);

}  // namespace jobwake
