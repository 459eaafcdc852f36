#include "spank_plugin/collector/track/runtime_signs.hpp"

#include "config/policy.hpp"
#include "lib/binary/symbols.hpp"
#include "lib/frames/activity.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {

bool holds_mpi(const CodeModule& module, bool is_program) {
  return module.file() && (is_program || role_of_function("", module.record().path) == FrameRole::mpi) &&
         defined_symbol(*module.file(), "PMPI_Comm_rank");
}

bool holds_runtime(const CodeModule& module, bool is_program, const RuntimeDescriptor& runtime) {
  if (!module.file()) return false;
  const ElfFile& file = *module.file();
  if (matches_any(runtime.modules, base_name(module.record().path)) ||
      std::ranges::any_of(runtime.sections, [&](const std::string& name) { return file.section(name); }))
    return true;
  // The symbols of all libraries may be gigabytes on a file server.
  return (is_program || file.section(".debug_info")) && defined_symbol(file, runtime.root.text);
}

}  // namespace jobwake
