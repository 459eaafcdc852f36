// Which of a node's GPUs are a step's.
#pragma once

#include "lib/recording/step_records.hpp"
#include "spank_plugin/collector/probes/gpu/nvml.hpp"

namespace jobwake {

/// Slurm's numbers of the GPUs that it has given the step on this node.
std::vector<uint32_t> allocated_gpus(const Step& step);

/// Those among the visible that are allocated, under Slurm's numbers; without an allocation, all.
std::vector<Nvml::Device> choose_devices(std::vector<Nvml::Device> visible,
                                         const std::vector<uint32_t>& allocated);

}  // namespace jobwake
