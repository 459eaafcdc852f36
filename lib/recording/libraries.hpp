// The libraries that a site takes a census of. A recording names these even if no sample fell in them.
#pragma once

#include <string_view>

namespace jobwake {

/// "mpi", "blas" or "cuda"; empty for any other file.
std::string_view census_kind(std::string_view module_path);

}  // namespace jobwake
