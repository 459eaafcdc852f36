#include <fmt/format.h>

#include <algorithm>

#include "analyzer/account/own_code.hpp"
#include "analyzer/account/print/gpu_words.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/format/table.hpp"
#include "analyzer/report/print/gpu_report.hpp"
#include "analyzer/symbols/names.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

constexpr size_t most_gpu_rows = 16;
constexpr size_t most_kernel_rows = 20;
constexpr size_t most_launch_rows = 3;

std::string more_text(size_t all, size_t shown, std::string_view what) {
  return all > shown ? fmt::format("  and {} more{}\n", count_text(all - shown), what) : "";
}

std::string gpu_table(const std::vector<GpuUse>& gpus) {
  std::vector<const GpuUse*> shown;
  shown.reserve(gpus.size());
  for (const GpuUse& gpu : gpus) shown.push_back(&gpu);
  const auto busy = [](const GpuUse* gpu) { return ratio(gpu->device.busy_us, gpu->device.observed_us); };
  if (shown.size() > most_gpu_rows) {
    std::ranges::stable_sort(shown, [&](auto* a, auto* b) { return busy(a) < busy(b); });
    shown.resize(most_gpu_rows);
  }
  Table table("lrrrrl");
  table.add({"node", "GPU", "busy", "peak memory", "of"});
  for (const GpuUse* gpu : shown) {
    const GpuDevice& device = gpu->device;
    const bool known = !device.uuid.empty();
    table.add({gpu->node, std::to_string(device.index),
               device.observed_us > 0 ? percent_text(busy(gpu), 0) : "?",
               known ? bytes_text(static_cast<double>(gpu->peak_memory_bytes)) : "?",
               known ? bytes_text(static_cast<double>(device.memory_bytes)) : "?",
               known ? fmt::format("{} ({})", device.name, device.arch) : ""});
  }
  return gpus.empty()
             ? ""
             : "\nGPUs\n" + table.text() + more_text(gpus.size(), shown.size(), ", none of them less busy");
}

/// The line that launches, and enough of its callers to tell two paths apart.
std::string launcher_text(const Profile& profile, uint32_t node) {
  constexpr size_t most_frames = 3;
  std::vector<std::string> frames;
  for (const uint32_t site : call_sites_above(profile, node)) {
    const Function& caller = profile.function_at(site);
    if (!frames.empty() && caller.role == FrameRole::system) break;
    frames.push_back(function_and_line(profile.names, site));
    if (caller.name == "main" || frames.size() == most_frames) break;
  }
  return "  from " + (frames.empty() ? "[unknown]" : join(frames, " < "));
}

std::string fine_duration_text(uint64_t nanoseconds) {
  const auto time = static_cast<double>(nanoseconds);
  return time < 1e6   ? fmt::format("{:.1f} us", time / 1e3)
         : time < 1e9 ? fmt::format("{:.1f} ms", time / 1e6)
                      : duration_text(time / 1e3);
}

class OperationTable {
 public:
  OperationTable(const Profile& profile, double min_share) : profile_(profile), min_share_(min_share) {
    for (const auto* list : {&profile.gpu.kernels, &profile.gpu.copies}) {
      for (const GpuOperation& each : *list) total_ns_ += each.amounts.time_ns;
    }
  }

  std::string kernels() const {
    const bool traced = profile_.gpu.traced;
    Table table(traced ? "rrrl" : "rl");
    table.add(traced ? Cells{"share", "GPU time", "count", "kernel"} : Cells{"CPU time", "kernel"});
    const auto cells = [&](const GpuAmounts& amounts, const std::string& words) {
      if (!traced) return Cells{duration_text(static_cast<double>(amounts.cpu_us)), words};
      return Cells{percent_text(ratio(amounts.time_ns, total_ns_)), fine_duration_text(amounts.time_ns),
                   count_text(amounts.count), words};
    };
    const std::string rest = add_rows(table, profile_.gpu.kernels, kernel_text, cells);
    if (!profile_.gpu.kernels.empty() && !profile_.gpu.kernels.front().launches.empty())
      return (traced ? "\nGPU kernels, over all ranks\n"
                     : "\nGPU kernels, by the time sampled in their launches; the gpu option gives their "
                       "time on the GPU\n") +
             table.text() + rest;
    return profile_.gpu.kernels.empty()
               ? ""
               : fmt::format("\nGPU kernels\n  No launch of the program's {} was {}.\n",
                             count_of(profile_.gpu.kernels.size(), "kernel"),
                             traced ? "traced" : "sampled; the gpu option traces them");
  }

  std::string copies() const {
    Table table("rrrrl");
    table.add({"share", "GPU time", "count", "size"});
    const auto cells = [&](const GpuAmounts& amounts, const std::string& words) {
      return Cells{percent_text(ratio(amounts.time_ns, total_ns_)), fine_duration_text(amounts.time_ns),
                   count_text(amounts.count), bytes_text(static_cast<double>(amounts.bytes)), words};
    };
    const std::string rest = add_rows(
        table, profile_.gpu.copies, [](const GpuOperation& each) { return each.name; }, cells);
    return profile_.gpu.copies.empty() ? "" : "\nGPU copies, over all ranks\n" + table.text() + rest;
  }

 private:
  using Cells = std::vector<std::string>;

  static std::string kernel_text(const GpuOperation& each) {
    std::string name = short_kernel_name(each.name);
    if (!each.kernel) return name;
    const Kernel& kernel = *each.kernel;
    const std::string place = kernel_place_text(kernel);
    return fmt::format("{}{}: {} cubin {}, {} registers{}", name, place.empty() ? "" : " (" + place + ")",
                       each.cubin->kept.arch,
                       each.cubin->module.empty() ? "loaded at run time"
                                                  : "of " + std::string(base_name(each.cubin->module)),
                       kernel.registers, kernel.spills > 0U ? ", spills" : "");
  }

  /// Gives the line for what it has left out.
  std::string add_rows(Table& table, const std::vector<GpuOperation>& all, const auto& words_for_row,
                       const auto& cells) const {
    size_t shown = 0;
    size_t launched = 0;
    for (const GpuOperation& each : all) {
      if (each.launches.empty()) continue;
      ++launched;
      if (shown == most_kernel_rows ||
          (shown > 0 && profile_.gpu.traced && ratio(each.amounts.time_ns, total_ns_) < min_share_))
        continue;
      ++shown;
      table.add(cells(each.amounts, words_for_row(each)));
      for (const Launch& launch :
           std::span(each.launches).first(std::min(each.launches.size(), most_launch_rows)))
        table.add(cells(launch.amounts, launcher_text(profile_, launch.node) +
                                            (launch.amounts.graph_count > 0 ? ", in a graph" : "")));
    }
    return more_text(launched, shown, "");
  }

  const Profile& profile_;
  double min_share_;
  uint64_t total_ns_ = 0;
};

}  // namespace

std::string gpu_sections(const Profile& profile, double min_share) {
  const GpuProfile& gpu = profile.gpu;
  const OperationTable operations(profile, min_share);
  return gpu_table(gpu.gpus) + operations.kernels() + operations.copies() +
         (gpu.modules.empty() ? "" : "\nGPU code\n" + inventory_table(gpu.modules));
}

}  // namespace jobwake
