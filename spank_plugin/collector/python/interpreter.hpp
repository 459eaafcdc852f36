// What one process's CPython is: its release, where its state lies, and which of its code evaluates bytecode.
#pragma once

#include "lib/arch/python_layouts.hpp"
#include "spank_plugin/collector/unwind/unwinder.hpp"

namespace jobwake::python {

class Interpreter {
 public:
  Interpreter(CodeModule& module, uint64_t bias, pid_t thread);

  bool is(const CodeModule& module, uint64_t bias) const {
    return serial_ == module.serial() && bias_ == bias;
  }
  /// Null if it cannot be read, for the reason in `problem`.
  const Layout* layout() const { return layout_ ? &*layout_ : nullptr; }
  const std::string& problem() const { return problem_; }
  uint64_t runtime() const { return runtime_; }

  /// Whether the frame is that of the loop that runs Python functions.
  bool evaluates(const Frame& frame);
  /// Whether it is one of the interpreter's own, and not of a program that has it built in.
  bool owns(const Frame& frame) const;

 private:
  uint64_t serial_;
  uint64_t bias_;
  bool is_whole_module_;
  std::optional<Layout> layout_;
  std::string problem_;
  uint64_t runtime_ = 0;
  AddressRange loop_;
  std::unordered_map<uint64_t, bool> in_loop_;
  std::unordered_map<uint64_t, bool> is_loop_part_;  ///< By the start of a function without a name.
};

}  // namespace jobwake::python
