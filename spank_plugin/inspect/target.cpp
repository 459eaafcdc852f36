#include "spank_plugin/inspect/target.hpp"

#include "lib/binary/symbols.hpp"
#include "lib/sys/error.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake {

Target::Target(pid_t pid, SharedFiles& files)
    : pid_(pid), files_(files), program_(without_deleted_mark(read_program_path(pid))), memory_(pid) {
  for (const MappedFile& mapped : read_executable_mappings(pid)) {
    Mapping mapping = files.modules.resolve(pid, mapped);
    const CodeModule* module = mapping.module.get();
    if (module && module->file() && std::ranges::find(modules_, module) == modules_.end())
      modules_.push_back(module);
    space_.add(std::move(mapping));
  }
}

std::optional<uint64_t> Target::symbol(std::string_view name,
                                       std::span<const CodeModule* const> modules) const {
  for (const CodeModule* module : modules) {
    if (const auto address = defined_symbol(*module->file(), name)) return *address + space_.bias_of(*module);
  }
  return std::nullopt;
}

std::string Target::reachable(const std::string& path) const {
  const std::string inside = fmt::format("/proc/{}/root{}", pid_, path);
  std::error_code error;
  return path.starts_with('/') && fs::exists(inside, error) && !fs::equivalent(inside, path, error) ? inside
                                                                                                    : path;
}

DebugTypes& Target::types_of(Module module) {
  const auto key = std::pair(module.path, module.build_id);
  module.path = reachable(module.path);
  return files_.types.try_emplace(key, module).first->second;
}

void Target::fail_to_read(uint64_t address) { fail("the memory at {:#x} cannot be read", address); }

}  // namespace jobwake
