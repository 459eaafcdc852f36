// Finds the GPU code in a program, library, object, archive, fatbin or cubin. It reads headers and unpacks
// nothing.
#pragma once

#include <vector>

#include "lib/gpu_code/entry.hpp"

namespace jobwake {

struct FoundGpuCode {
  std::vector<GpuEntry> entries;  ///< In the order of the file.
  std::vector<std::string> problems;
  bool known_format = false;
};

/// Of a file that is mapped for reading, the pages that have been read are given up as the search goes on.
enum class Origin { memory, mapped_file };

/// The entries point into `file`. Damage is named among the problems, and costs only what it has hit.
FoundGpuCode find_gpu_code(std::string_view file, Origin origin);

}  // namespace jobwake
