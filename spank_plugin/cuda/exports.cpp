#include "spank_plugin/cuda/tracer.hpp"

/// CUDA's driver calls this from cuInit. The program goes on whatever becomes of the tracer.
extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  jobwake::start_tracer();
  return 1;
}
