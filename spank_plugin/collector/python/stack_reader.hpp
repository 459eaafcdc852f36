// Reads the Python calls that one thread is in, while it may be running.
#pragma once

#include "spank_plugin/collector/python/code_objects.hpp"
#include "spank_plugin/collector/python/interpreter.hpp"
#include "spank_plugin/collector/unwind/excerpt_orders.hpp"

namespace jobwake::python {

struct Call {
  Code code;
  uint32_t line = 0;
  bool from_c = false;  ///< It is the first that one native frame of the interpreter's loop runs.
};
/// Outermost first.
using Calls = std::vector<Call>;

class StackReader {
 public:
  /// None if the thread runs no Python, or changed under each attempt.
  Calls read(const Interpreter& interpreter, pid_t thread);

  /// Has the thread's samples come with its frames. That takes a `read` first.
  void order_frames(const Layout& layout, ExcerptOrder& order) const;
  struct Excerpted {
    Calls calls;
    bool has_new_code = false;
    /// It has met code that is soon freed, or that was freed before it could be read.
    bool has_fleeting_code = false;
  };
  /// The calls at the very moment of a sample. None unless its excerpts have them all.
  Excerpted read_excerpts(const Layout& layout, pid_t thread, const Excerpts& excerpts);

  CodeObjects& codes() { return codes_; }

 private:
  struct RawCall {
    uint64_t code;
    uint64_t instruction;
    bool from_c;
  };

  void find_state(const Interpreter& interpreter, pid_t thread, RemoteMemory& memory);
  std::vector<RawCall> walk(const Layout& layout, RemoteMemory& memory) const;
  Calls attempt(const Interpreter& interpreter, pid_t thread);

  uint64_t state_ = 0;
  uint64_t pthread_ = 0;
  CodeObjects codes_;
};

}  // namespace jobwake::python
