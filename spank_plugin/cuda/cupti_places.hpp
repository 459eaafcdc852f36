// Where to look for CUPTI. The loader gives a library that is loaded later whichever copy has its SONAME, so
// the copy that the program may yet ask for must come first.
#pragma once

#include <string>
#include <vector>

namespace jobwake {

/// The copy that the process has loaded, or "".
std::string loaded_cupti();

/// For dlopen, in order: those of the program's Python environment, of LD_LIBRARY_PATH, of CUDA_HOME, of
/// ldconfig, and of the toolkit that jobwake was built with.
std::vector<std::string> cupti_candidates();

}  // namespace jobwake
