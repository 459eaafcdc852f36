// Finds the coroutines of a Python process that await something. Nothing lists them but the garbage
// collector.
#pragma once

#include "spank_plugin/collector/python/stack_reader.hpp"

namespace jobwake::python {

struct Coroutines {
  Calls calls;           ///< The newest first.
  bool is_whole = true;  ///< False if the search was given up.
};

Coroutines find_coroutines(const Interpreter& interpreter, pid_t thread, CodeObjects& codes);

}  // namespace jobwake::python
