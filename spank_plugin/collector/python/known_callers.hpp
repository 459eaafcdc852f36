// Remembers from where a thread has called each Python function, for a sample of one that has returned by the
// time that the calls are read.
#pragma once

#include <map>
#include <span>

#include "spank_plugin/collector/python/stack_reader.hpp"

namespace jobwake::python {

class KnownCallers {
 public:
  void learn(const Calls& calls);
  /// The calls down to this code, as far as all that were seen agree. What they differ in is taken
  /// from the calls that have lasted since, or else is marked as unseen.
  Calls calls_to(const Code& code, uint32_t line, std::span<const Call> lasting) const;

 private:
  struct Caller {
    Call call;            ///< With no line if there were several.
    bool from_c = false;  ///< Of the callee.
    bool varies = false;
    const ScriptFunction* callee = nullptr;  ///< Another code object may get its address.
  };

  std::map<uint64_t, Caller> by_callee_;  ///< By the address of its code.
};

}  // namespace jobwake::python
