// The libraries that start threads of their own, and the variables that say how many.
#pragma once

#include <array>
#include <string_view>

namespace jobwake {

struct ThreadMaker {
  std::string_view name;
  std::string_view module;  ///< A part of its file's path.
  /// The first of these that is set decides. The last is what to set if none is.
  std::array<std::string_view, 3> variables;
  bool is_for_openmp = false;  ///< The row holds only for a build that uses OpenMP.
};

/// The first row that fits counts.
constexpr ThreadMaker thread_makers[] = {
    {"MKL", "/libmkl_", {"MKL_NUM_THREADS", "OMP_NUM_THREADS"}},
    {"PyTorch", "/libtorch_cpu", {"MKL_NUM_THREADS", "OMP_NUM_THREADS"}},
    {"OpenBLAS", "openblas", {"OMP_NUM_THREADS"}, true},
    {"OpenBLAS", "openblas", {"OPENBLAS_NUM_THREADS", "GOTO_NUM_THREADS", "OMP_NUM_THREADS"}},
    {"BLIS", "/libblis", {"BLIS_NUM_THREADS", "OMP_NUM_THREADS"}},
    {"NumExpr", "/numexpr/", {"NUMEXPR_NUM_THREADS", "OMP_NUM_THREADS"}},
    {"Numba", "/numba/", {"NUMBA_NUM_THREADS"}},
    {"Polars", "polars", {"POLARS_MAX_THREADS"}},
    {"TensorFlow", "/libtensorflow", {"TF_NUM_INTRAOP_THREADS"}},
    {"Julia", "/libjulia", {"JULIA_NUM_THREADS"}},
    {"OpenMP", "", {"OMP_NUM_THREADS"}, true},
};

}  // namespace jobwake
