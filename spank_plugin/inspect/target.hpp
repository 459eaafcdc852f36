// A process that is inspected. Its files and their debug information are shared with the other processes.
#pragma once

#include "spank_plugin/collector/unwind/module_cache.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"
#include "spank_plugin/inspect/debug_types.hpp"

namespace jobwake {

struct SharedFiles {
  ModuleCache modules;
  std::map<std::pair<std::string, std::string>, DebugTypes> types;  ///< By path and build id.
};

class Target {
 public:
  Target(pid_t pid, SharedFiles& files);

  pid_t pid() const { return pid_; }
  const AddressSpace& space() const { return space_; }
  RemoteMemory& memory() { return memory_; }
  /// Each once, and only those that can be read.
  const std::vector<const CodeModule*>& modules() const { return modules_; }
  bool is_program(const CodeModule& module) const { return module.record().path == program_; }

  /// Its address in the process, from the first of the modules that defines it.
  std::optional<uint64_t> symbol(std::string_view name, std::span<const CodeModule* const> modules) const;
  /// Where this process finds a file that the target knows by `path`, also in a container.
  std::string reachable(const std::string& path) const;
  /// Throws if the file cannot be read.
  DebugTypes& types_of(Module module);

  /// Throws if it cannot be read.
  template <class T = uint64_t>
  T read(uint64_t address) {
    const std::optional<T> value = memory_.get<T>(address);
    if (!value) fail_to_read(address);
    return *value;
  }
  [[noreturn]] static void fail_to_read(uint64_t address);

 private:
  pid_t pid_;
  SharedFiles& files_;
  std::string program_;
  AddressSpace space_;
  std::vector<const CodeModule*> modules_;
  RemoteMemory memory_;
};

}  // namespace jobwake
