// A static program does not load the rank library, so nothing could take that out of LD_PRELOAD once such a
// program has entered a container. It has to be done before the program starts. Async-signal-safe.
#pragma once

#include <string_view>

namespace jobwake::rank {

struct NextProgram {
  const char* name;
  /// Where a name without a slash is looked for. Null if it is not.
  const char* search_path;
  char* const* arguments;
};

/// Whether it is static, and is a container runtime by its name or is given a root that lacks `library`.
bool is_static_runtime(const NextProgram& program, std::string_view library);

}  // namespace jobwake::rank
