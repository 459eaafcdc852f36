// Which programs only start a container, serve its files, and wait for it.
#pragma once

#include <string_view>

#include "lib/sys/text.hpp"

namespace jobwake {

inline bool is_container_runtime(std::string_view path) {
  const std::string_view name = base_name(path);
  return name == "apptainer" || name == "singularity" ||
         starts_with_any(name, {"squashfuse", "fuse-overlayfs", "fuse2fs"}) ||
         contains_any(path, {"/apptainer/bin/starter", "/singularity/bin/starter"});
}

}  // namespace jobwake
