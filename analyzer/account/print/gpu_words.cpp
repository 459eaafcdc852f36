#include "analyzer/account/print/gpu_words.hpp"

#include <fmt/format.h>

#include "analyzer/format/table.hpp"

#include "analyzer/format/amounts.hpp"
#include "analyzer/format/json.hpp"
#include "lib/gpu_code/entry.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

std::string kernel_place_text(const Kernel& kernel) {
  return kernel.line == 0 ? "" : fmt::format("{}:{}", base_name(kernel.file), kernel.line);
}

std::string number_text(std::optional<uint32_t> number) { return number ? std::to_string(*number) : "?"; }

std::string inventory_table(const std::vector<GpuModule>& modules) {
  Table table("lrrll");
  table.add({"module", "cubins", "size", "for", "PTX for"});
  for (const GpuModule& module : modules) {
    uint64_t count = 0;
    uint64_t size_bytes = 0;
    std::vector<std::string> machine_archs;
    std::vector<std::string> ptx_archs;
    for (const GpuCodeCount& each : module.inventory) {
      if (each.kind == "ptx") ptx_archs.push_back(each.arch);
      if (!is_machine_code(each.kind)) continue;
      count += each.count;
      size_bytes += each.size_bytes;
      machine_archs.push_back(each.arch);
    }
    table.add({std::string(base_name(module.path)) + (module.vendor ? " (vendor)" : ""), count_text(count),
               bytes_text(static_cast<double>(size_bytes)), join(machine_archs, " "), join(ptx_archs, " ")});
  }
  return table.text();
}

void add_kernel_needs(Json& object, const Kernel* kernel) {
  const auto known = [&](auto member) { return kernel ? Json(kernel->*member) : Json(); };
  const auto if_known = [&](auto member) {
    return kernel && kernel->*member ? Json(*(kernel->*member)) : Json();
  };
  object["registers"] = known(&Kernel::registers);
  object["shared_bytes"] = known(&Kernel::shared_bytes);
  object["local_bytes"] = known(&Kernel::local_bytes);
  object["constant_bytes"] = known(&Kernel::constant_bytes);
  object["stack_bytes"] = if_known(&Kernel::stack_bytes);
  object["spills"] = if_known(&Kernel::spills);
  object["max_threads"] = if_known(&Kernel::max_threads);
  object["file"] = kernel ? or_null(kernel->file) : Json();
  object["line"] = kernel && kernel->line != 0 ? Json(kernel->line) : Json();
}

Json modules_json(const std::vector<GpuModule>& modules) {
  Json list = Json::array();
  for (const GpuModule& module : modules) {
    Json inventory = Json::array();
    for (const GpuCodeCount& each : module.inventory)
      inventory.push_back(
          {{"kind", each.kind}, {"arch", each.arch}, {"count", each.count}, {"size_bytes", each.size_bytes}});
    list.push_back({{"path", module.path},
                    {"build_id", or_null(module.build_id)},
                    {"vendor", module.vendor},
                    {"inventory", inventory}});
  }
  return list;
}

}  // namespace jobwake
