// Finds the file that a thread's system call is about. It asks only /proc, since a file server may hang.
#pragma once

#include "lib/frames/file_calls.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/unwind/stack_memory.hpp"

namespace jobwake {

struct SeenCall {
  pid_t process = 0;
  FileCall call;
  CallArguments arguments{};
  bool is_over = false;  ///< That of a sample. Only its copy of the stack is still as it was.
  uint64_t sp = 0;
  StackBytes stack;
};

struct SeenFile {
  enum class Kind : uint8_t {
    none,  ///< The call is about a pipe, a socket or the like.
    unknown,
    open,   ///< The path is the kernel's, without links.
    named,  ///< The path is the program's.
    likely  ///< It was read after the call, and may be that of a later one.
  };

  Kind kind = Kind::unknown;
  std::string path;
  bool is_looked_up = false;  ///< The call has neither made nor removed it.
};

SeenFile file_of(const SeenCall& seen);

/// As in "nfs4", for a path without links; empty if unknown. `mounts` is the text of /proc/PID/mountinfo.
std::string file_system_of(std::string_view path, std::string_view mounts);

}  // namespace jobwake
