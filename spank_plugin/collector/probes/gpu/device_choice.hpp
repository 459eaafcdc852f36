// Which of a node's GPUs are a step's.
#pragma once

#include "lib/recording/step_records.hpp"
#include "spank_plugin/collector/probes/gpu/nvml.hpp"

namespace jobwake {

/// Slurm's numbers of the GPUs that it has given the step on this node.
std::vector<uint32_t> allocated_gpus(const Step& step);

struct GpuAllocation {
  std::vector<uint32_t> numbers;     ///< See `allocated_gpus`.
  std::string cuda_devices;          ///< The step's CUDA_VISIBLE_DEVICES.
  std::vector<std::string> bus_ids;  ///< Of all the node's GPUs, in order; also of those that a cgroup hides.
};
GpuAllocation gpu_allocation_of(const Step& step);

/// Those among the visible that are allocated, under Slurm's numbers; without an allocation, all. None if it
/// cannot be told which they are.
std::vector<Nvml::Device> choose_devices(std::vector<Nvml::Device> visible, const GpuAllocation& allocation);

}  // namespace jobwake
