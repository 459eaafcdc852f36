#include "spank_plugin/collector/probes/gpu/device_choice.hpp"

#include <algorithm>

#include "lib/sys/file.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

using Devices = std::vector<Nvml::Device>;

Devices those_with(Devices devices, const auto& holds) {
  std::erase_if(devices, [&](const Nvml::Device& each) { return !holds(each); });
  return devices;
}

/// Slurm names MIG instances so.
Devices named_by_uuid(const Devices& visible, std::string_view cuda_devices) {
  const std::vector<std::string_view> names = split(cuda_devices, ',');
  return those_with(
      visible, [&](const Nvml::Device& each) { return std::ranges::count(names, each.record.uuid) > 0; });
}

/// Slurm counts all of a node's GPUs: in the order of their buses under AutoDetect=nvml, as CUDA does, and
/// otherwise in that of gres.conf, which mostly lists their files.
Devices by_numbers(const Devices& visible, const GpuAllocation& allocation) {
  const auto is_allocated = [&](size_t number) {
    return std::ranges::binary_search(allocation.numbers, number);
  };
  const std::vector<std::string>& buses = allocation.bus_ids;
  const bool some_hidden =
      std::ranges::any_of(buses,
                          [&](const std::string& bus) {
                            return std::ranges::count(visible, bus, &Nvml::Device::bus_id) == 0;
                          }) ||
      std::ranges::any_of(visible,
                          [&](const Nvml::Device& each) { return each.minor_number >= visible.size(); });
  if (!some_hidden)
    return those_with(visible, [&](const Nvml::Device& each) { return is_allocated(each.record.index); });
  // The instances of a hidden GPU cannot be counted.
  if (std::ranges::any_of(visible, &Nvml::Device::is_instance)) return {};
  Devices by_bus = those_with(visible, [&](const Nvml::Device& each) {
    const auto bus = std::ranges::find(buses, each.bus_id);
    return bus != buses.end() && is_allocated(bus - buses.begin());
  });
  if (by_bus.size() == allocation.numbers.size()) return by_bus;
  return those_with(visible, [&](const Nvml::Device& each) { return is_allocated(each.minor_number); });
}

}  // namespace

std::vector<uint32_t> allocated_gpus(const Step& step) {
  if (step.job_id == 0) return {};
  // A step inherits the other from its script, even on another node.
  const bool is_script = step.id == "batch" || step.id == "interactive";
  const std::string list = variable_of(step, is_script ? "SLURM_JOB_GPUS" : "SLURM_STEP_GPUS");
  std::vector<uint32_t> numbers;
  for (const std::string_view word : split(list, ',')) {
    if (const auto number = parse_number<uint32_t>(word)) numbers.push_back(*number);
  }
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  return numbers;
}

GpuAllocation gpu_allocation_of(const Step& step) {
  GpuAllocation allocation{allocated_gpus(step), variable_of(step, "CUDA_VISIBLE_DEVICES"),
                           list_directory("/proc/driver/nvidia/gpus")};
  std::ranges::sort(allocation.bus_ids);
  return allocation;
}

Devices choose_devices(Devices visible, const GpuAllocation& allocation) {
  const std::vector<uint32_t>& numbers = allocation.numbers;
  if (numbers.empty()) return visible;
  Devices chosen =
      visible.size() == numbers.size() ? visible : named_by_uuid(visible, allocation.cuda_devices);
  if (chosen.size() != numbers.size()) chosen = by_numbers(visible, allocation);
  if (chosen.size() != numbers.size()) return {};
  for (size_t i = 0; i < chosen.size(); ++i) {
    chosen[i].record.index = numbers[i];
    chosen[i].record.allocated = true;
  }
  return chosen;
}

}  // namespace jobwake
