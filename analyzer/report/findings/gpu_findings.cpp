// What is amiss with a job's GPUs, or with its code for them.

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/format/amounts.hpp"
#include "analyzer/report/findings/checks.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/gpu_code/architecture.hpp"
#include "lib/sys/ranges.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr uint64_t shortest_unused_us = 1'000'000;
constexpr uint64_t shortest_idle_us = 5'000'000;
/// The job's core time, divided among its GPUs.
double core_us_of_gpus(const Profile& profile, double count) {
  const uint64_t core_us = profile.job.job_id == 0 ? profile.rank_time_us() : profile.allocation.core_us;
  return static_cast<double>(core_us) * count / static_cast<double>(profile.gpu.gpus.size());
}

bool is_unused(const GpuUse& gpu) {
  const GpuDevice& device = gpu.device;
  // NVML could miss a brief use, and without it nothing tells one GPU of a node from another.
  return device.allocated && !device.used_by_job && device.busy_us == 0 &&
         (!gpu.driver_loaded || device.observed_us >= shortest_idle_us);
}

std::string others_text(size_t count, std::string_view noun) {
  return count <= 1 ? "" : fmt::format(" and {} more {}{}", count - 1, noun, count == 2 ? "" : "s");
}

/// The architectures of a module's cubins, without those that have no kernel.
std::set<std::string> machine_code_archs(const GpuModule& module, const GpuProfile& gpu) {
  std::map<std::string, int64_t> counts;
  for (const GpuCodeCount& each : module.inventory) {
    if (each.kind == "cubin") counts[each.arch] += int64_t{each.count} - each.without_code;
  }
  for (const KeptCubin& cubin : module.cubins)
    counts[cubin.arch] -= static_cast<int64_t>(gpu.cubins_without_kernels.count(cubin.id));
  std::set<std::string> archs;
  for (const auto& [arch, count] : counts) {
    if (count > 0) archs.insert(arch);
  }
  return archs;
}

/// The user's own that have the fault and, as far as the tracer knows, have run.
std::vector<const GpuOperation*> own_kernels_with(const Profile& profile,
                                                  bool (*fault)(const GpuOperation&)) {
  std::vector<const GpuOperation*> found;
  for (const GpuOperation& each : profile.gpu.kernels) {
    if (each.own && fault(each) && (!profile.gpu.traced || each.amounts.count > 0)) found.push_back(&each);
  }
  return found;
}

std::string kernel_words(const GpuOperation& each) {
  const Kernel& kernel = *each.kernel;
  return short_kernel_name(each.name) +
         (kernel.line == 0 ? "" : fmt::format(" ({}:{})", base_name(kernel.file), kernel.line));
}

}  // namespace

std::optional<Observation> gpus_unused(const Profile& profile, const Thresholds& /*thresholds*/) {
  const std::vector<GpuUse>& gpus = profile.gpu.gpus;
  std::vector<std::string> nodes;
  for (const GpuUse& gpu : gpus) {
    if (is_unused(gpu)) nodes.push_back(gpu.node);
  }
  if (nodes.empty() || profile.job.elapsed_us < shortest_unused_us) return std::nullopt;
  return Observation{
      fmt::format("Nothing that was profiled used {} of the job's {} GPU{}, on {}.", nodes.size(),
                  gpus.size(), gpus.size() == 1 ? "" : "s", format_node_list(nodes)),
      nodes.size() == gpus.size() ? "Ask for no GPUs, or run a build that uses them."
                                  : "Ask for fewer GPUs, or give each rank its own with --gpus-per-task.",
      "", no_location, core_us_of_gpus(profile, static_cast<double>(nodes.size()))};
}

std::optional<Observation> gpus_idle(const Profile& profile, const Thresholds& thresholds) {
  size_t count = 0;
  uint64_t busy_us = 0;
  uint64_t observed_us = 0;
  for (const GpuUse& gpu : profile.gpu.gpus) {
    const GpuDevice& device = gpu.device;
    if (is_unused(gpu) || device.observed_us < shortest_idle_us ||
        device.busy_us * 100 >= device.observed_us * thresholds.gpu_busy_percent)
      continue;
    ++count;
    busy_us += device.busy_us;
    observed_us += device.observed_us;
  }
  if (count == 0) return std::nullopt;
  return Observation{
      fmt::format("{} of the job's {} GPU{} ran kernels for only {:.0f}% of the time.", count,
                  profile.gpu.gpus.size(), profile.gpu.gpus.size() == 1 ? "" : "s",
                  ratio(busy_us, observed_us) * 100),
      "The GPUs wait for the host: shorten or overlap what the call tree shows outside CUDA calls.", "",
      no_location, core_us_of_gpus(profile, static_cast<double>(count) * (1 - ratio(busy_us, observed_us)))};
}

std::optional<Observation> no_gpu_machine_code(const Profile& profile, const Thresholds& /*thresholds*/) {
  std::map<std::string, std::string> gpu_names;
  for (const GpuUse& gpu : profile.gpu.gpus) {
    if (!gpu.device.arch.empty()) gpu_names[gpu.device.arch] = gpu.device.name;
  }
  std::optional<Observation> slow_start;
  for (const GpuModule& module : profile.gpu.modules) {
    const std::set<std::string> archs = machine_code_archs(module, profile.gpu);
    for (const auto& entry : gpu_names) {
      const std::string& gpu = entry.first;
      const auto compiles = [&](const GpuCodeCount& each) {
        return each.kind == "ptx" && compiles_ptx(gpu, each.arch);
      };
      const bool has_ptx = std::ranges::any_of(module.inventory, compiles);
      // Some of the vendors' libraries are meant to be compiled as they run.
      if ((has_ptx ? module.vendor : archs.empty()) ||
          std::ranges::any_of(archs, [&](const std::string& code) { return runs_cubin(gpu, code); }))
        continue;
      Observation finding{
          fmt::format(
              "{} has no machine code for the {} ({}){}, so {}.", base_name(module.path), entry.second, gpu,
              archs.empty() ? "" : ", only for " + join({archs.begin(), archs.end()}, " and "),
              has_ptx ? "the driver has to compile its PTX as the job starts" : "its kernels cannot run"),
          module.vendor ? fmt::format("Use a release of {} that supports {}.", base_name(module.path), gpu)
                        : fmt::format("Build {} with -arch={}.", base_name(module.path), gpu)};
      if (!has_ptx) {
        finding.stake_us = core_us_of_gpus(profile, static_cast<double>(profile.gpu.gpus.size()));
        return finding;
      }
      if (!slow_start) slow_start = std::move(finding);
    }
  }
  return slow_start;
}

std::optional<Observation> gpu_debug_build(const Profile& profile, const Thresholds& /*thresholds*/) {
  const auto found =
      own_kernels_with(profile, [](const GpuOperation& each) { return each.cubin->kept.debug; });
  if (found.empty()) return std::nullopt;
  return Observation{fmt::format("The kernel {}{} {} built with -G, which turns off optimisation.",
                                 kernel_words(*found.front()), others_text(found.size(), "kernel"),
                                 found.size() == 1 ? "was" : "were"),
                     "Build without -G; -lineinfo keeps the source lines and costs no speed.", "",
                     no_location, static_cast<double>(profile.time_in(Activity::cuda).total)};
}

std::optional<Observation> gpu_spills(const Profile& profile, const Thresholds& /*thresholds*/) {
  auto found = own_kernels_with(
      profile, [](const GpuOperation& each) { return each.kernel->spills > 0U && !each.cubin->kept.debug; });
  if (found.empty()) return std::nullopt;
  const GpuOperation& worst = **std::ranges::max_element(found, [](auto* a, auto* b) {
    return std::pair(a->amounts.weight(), a->kernel->spills) <
           std::pair(b->amounts.weight(), b->kernel->spills);
  });
  return Observation{
      fmt::format("The kernel {}, with {} registers,{} spill{} registers to memory.", kernel_words(worst),
                  worst.kernel->registers, others_text(found.size(), "kernel"), found.size() == 1 ? "s" : ""),
      fmt::format(
          "Allow {} more registers (__launch_bounds__, -maxrregcount), or let it hold fewer values at once.",
          short_kernel_name(worst.name))};
}

}  // namespace jobwake
