#include "spank_plugin/collector/probes/gpu/device_choice.hpp"

#include <algorithm>

#include "lib/sys/text.hpp"

namespace jobwake {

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

std::vector<Nvml::Device> choose_devices(std::vector<Nvml::Device> visible,
                                         const std::vector<uint32_t>& allocated) {
  if (allocated.empty()) return visible;
  // Where a cgroup hides some devices, NVML numbers the rest anew, and only their files keep their numbers.
  const bool some_hidden = std::ranges::any_of(
      visible, [&](const Nvml::Device& each) { return each.minor_number >= visible.size(); });
  for (size_t i = 0; i < visible.size(); ++i) {
    GpuDevice& record = visible[i].record;
    if (visible.size() == allocated.size()) {
      record.index = allocated[i];
    } else if (some_hidden) {
      record.index = visible[i].minor_number;
    }
    record.allocated = std::ranges::binary_search(allocated, record.index);
  }
  std::erase_if(visible, [](const Nvml::Device& each) { return !each.record.allocated; });
  return visible;
}

}  // namespace jobwake
