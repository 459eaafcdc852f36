// The Python calls that the calling thread is in. Its own frames stand still while it launches GPU work, so
// they can be read without the interpreter's lock.
#pragma once

#include <memory>
#include "lib/arch/python_layouts.hpp"
#include "spank_plugin/protocol/trace_messages.hpp"

namespace jobwake {

class PythonCalls {
 public:
  /// Does nothing more unless the process has a CPython of a known release.
  PythonCalls();

  /// The same for the same calls at the same instructions; 0 if there are none.
  uint64_t key() const;
  std::vector<TracedCall> describe() const;

 private:
  /// Innermost first, with each frame and whether it was called from C.
  void for_each_frame(const auto& visit) const;
  uint64_t code_of(uint64_t frame) const;
  int offset_in_bytecode(uint64_t frame) const;
  std::string text_of(uint64_t object) const;

  std::unique_ptr<const python::Layout> layout_;
  uint64_t (*own_thread_state_)() = nullptr;
  int (*line_of_offset_)(uint64_t code, int offset) = nullptr;
};

}  // namespace jobwake
