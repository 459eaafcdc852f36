#include "analyzer/account/kernel_links.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analyzer/symbols/demangle.hpp"
#include "analyzer/symbols/short_name.hpp"
#include "lib/gpu_code/architecture.hpp"
#include "lib/sys/clock.hpp"
#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

constexpr std::string_view stub_mark = "__device_stub__";

/// The compiler's code for a launch: stubs, and a function on the host with the kernel's own name.
bool is_launch_code(const Function& function, std::string_view kernel_name) {
  if (function.role == FrameRole::cuda || function.name.find("__device_stub") != std::string::npos ||
      function.name == kernel_name)
    return true;
  // Inlined, it may have its name without scope or parameters.
  std::string plain = without_parameters(kernel_name);
  if (!plain.ends_with(function.name)) return false;
  plain.resize(plain.size() - function.name.size());
  return plain.empty() || plain.ends_with("::") || plain.ends_with(' ');
}

class KernelLinker {
 public:
  explicit KernelLinker(Profile& profile) : profile_(profile) {
    for (const GpuUse& gpu : profile.gpu.gpus) archs_.insert(gpu.device.arch);
  }

  void add_cubin(const JobCubin& cubin) {
    std::vector<Kernel> kernels = read_kernels(cubin.read());
    if (kernels.empty()) profile_.gpu.cubins_without_kernels.insert(cubin.kept.id);
    for (Kernel& kernel : kernels) {
      GpuOperation& known = operation(GpuWork::Kind::kernel, kernel.symbol);
      known.own |= !cubin.module.empty();
      if (!known.cubin) symbols_by_name_[demangle(kernel.symbol)] = kernel.symbol;
      if (known.cubin && likelihood(*known.cubin) >= likelihood(cubin)) continue;
      known.kernel = std::move(kernel);
      known.cubin = cubin;
    }
  }

  void add_traced(const TracedWork& work) {
    for (const auto& [key, by_node] : work) {
      const std::string name = demangle(key.second);
      for (const auto& [node, amounts] : by_node)
        add_launch(operation(key.first, key.second), launch_node(node, name), amounts);
    }
  }

  void add_sampled() {
    std::vector<std::optional<std::string>> symbols(profile_.names.functions.size());
    std::set<std::pair<uint32_t, std::string_view>> counted;
    for (uint32_t id = root_node + 1; id < profile_.nodes.size(); ++id) {
      const uint32_t function = profile_.names.locations[profile_.nodes[id].location].function;
      std::optional<std::string>& symbol = symbols[function];
      if (!symbol) symbol = kernel_launched_by(profile_.names.functions[function]);
      if (symbol->empty() || profile_.nodes[id].total_us.total == 0) continue;
      const uint32_t launch = launch_node(id, demangle(*symbol));
      if (counted.emplace(launch, *symbol).second)
        add_launch(operation(GpuWork::Kind::kernel, *symbol), launch,
                   {.cpu_us = profile_.nodes[launch].total_us.total});
    }
  }

  void finish() {
    const auto heavier = [](const auto& a, const auto& b) { return a.amounts.weight() > b.amounts.weight(); };
    for (auto& [key, each] : operations_) {
      std::ranges::stable_sort(each.launches, heavier);
      if (each.own || !each.launches.empty())
        (key.first == GpuWork::Kind::kernel ? profile_.gpu.kernels : profile_.gpu.copies)
            .push_back(std::move(each));
    }
    std::ranges::stable_sort(profile_.gpu.kernels, heavier);
    std::ranges::stable_sort(profile_.gpu.copies, heavier);
  }

 private:
  GpuOperation& operation(GpuWork::Kind kind, const std::string& name) {
    return operations_.try_emplace({kind, name}, GpuOperation{name}).first->second;
  }

  std::tuple<bool, bool, uint32_t> likelihood(const JobCubin& cubin) const {
    const auto runs = [&](const std::string& gpu) { return runs_cubin(gpu, cubin.kept.arch); };
    return {cubin.traced, std::ranges::any_of(archs_, runs), sm_number(cubin.kept.arch)};
  }

  /// Empty for any other function.
  std::string kernel_launched_by(const Function& function) const {
    const auto symbol_named = [&](std::string_view name) {
      const auto found = symbols_by_name_.find(name);
      return found == symbols_by_name_.end() ? "" : found->second;
    };
    std::string name = function.name;
    const size_t mark = name.find(stub_mark);
    if (mark == std::string::npos) {
      // Another library may have an ordinary function of that name.
      const std::string symbol = symbol_named(name);
      return !symbol.empty() &&
                     operations_.at({GpuWork::Kind::kernel, symbol}).cubin->module == function.module
                 ? symbol
                 : "";
    }
    // Clang puts the mark into the kernel's name, and nvcc before a mangled one, even for a kernel in C.
    name.erase(mark, stub_mark.size());
    if (std::string symbol = symbol_named(name); !symbol.empty() || mark != 0 || !name.starts_with('Z'))
      return symbol;
    std::string mangled = "_" + name.substr(0, name.find('('));
    if (operations_.contains({GpuWork::Kind::kernel, mangled})) return mangled;
    const std::string in_c = without_parameters(demangle(mangled));
    return operations_.contains({GpuWork::Kind::kernel, in_c}) ? in_c : mangled;
  }

  /// The outermost node from `id` up that is still part of the launch.
  uint32_t launch_node(uint32_t id, std::string_view kernel_name) const {
    for (uint32_t parent = profile_.nodes[id].parent; parent != root_node;
         id = std::exchange(parent, profile_.nodes[parent].parent)) {
      const CallNode& caller = profile_.nodes[parent];
      if (caller.activity != Activity::cuda &&
          !is_launch_code(profile_.function_at(caller.location), kernel_name))
        break;
    }
    return id;
  }

  void add_launch(GpuOperation& each, uint32_t node, const GpuAmounts& amounts) {
    const CallNode& call = profile_.nodes[node];
    const auto [place, is_new] =
        launch_places_.try_emplace({&each, call.parent, call.call_site}, each.launches.size());
    if (is_new) each.launches.push_back({node});
    each.launches[place->second].amounts += amounts;
    each.amounts += amounts;
  }

  Profile& profile_;
  std::set<std::string> archs_;
  std::map<std::pair<GpuWork::Kind, std::string>, GpuOperation> operations_;
  std::map<std::string, std::string, std::less<>> symbols_by_name_;
  std::map<std::tuple<const GpuOperation*, uint32_t, uint32_t>, size_t> launch_places_;
};

}  // namespace

std::vector<std::string> link_kernels(const std::vector<JobCubin>& cubins, const TracedWork& work,
                                      Profile& profile) {
  KernelLinker linker(profile);
  std::vector<std::string> faults;
  constexpr Duration patience_for_cubins = 120s;
  const Instant deadline = Clock::now() + patience_for_cubins;
  for (const JobCubin& cubin : cubins) {
    try {
      if (Clock::now() > deadline) fail("the others have taken all the time");
      linker.add_cubin(cubin);
    } catch (const std::runtime_error& error) {
      faults.emplace_back(error.what());
    }
  }
  linker.add_traced(work);
  linker.add_sampled();
  linker.finish();
  if (faults.empty()) return {};
  return {fmt::format("{} of the job's {} cubins cannot be read: {}", faults.size(), cubins.size(),
                      faults.front())};
}

}  // namespace jobwake
