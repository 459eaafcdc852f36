#include "spank_plugin/collector/unwind/script_module.hpp"

namespace jobwake {

ScriptModule& ScriptModule::instance() {
  static ScriptModule only;
  return only;
}

ScriptModule::Known ScriptModule::add(ScriptFunction function) {
  // A program may compile new code without end.
  constexpr size_t most_bytes = size_t{16} << 20;
  constexpr size_t entry_bytes = 200;
  const std::lock_guard lock(mutex_);
  auto found = numbers_.find(function);
  if (found == numbers_.end()) {
    if (size_bytes_ > most_bytes) return unseen_;
    size_bytes_ += entry_bytes + function.name.size() + function.file.size() +
                   function.lines.size() * sizeof(ScriptFunction::Line);
    found = numbers_.emplace(std::move(function), functions_.size()).first;
    functions_.push_back(&found->first);
  }
  return {&found->first, found->second};
}

const ScriptFunction& ScriptModule::function_of(const Frame& frame) {
  const std::lock_guard lock(mutex_);
  return *functions_[frame.address >> line_bits];
}

}  // namespace jobwake
