// Puts Python's calls into a native call path, in place of the interpreter's own frames.
#pragma once

#include "spank_plugin/collector/python/stack_reader.hpp"

namespace jobwake::python {

/// `loops` has the path's frames that evaluate, innermost first. The innermost `kept_frames` stay in any
/// case.
void interleave(CallPath& path, std::span<const size_t> loops, const Calls& calls,
                const Interpreter& interpreter, size_t kept_frames);

}  // namespace jobwake::python
