#include "spank_plugin/cuda/cupti_api.hpp"

#include <dlfcn.h>
#include <link.h>

#include "lib/sys/error.hpp"
#include "lib/sys/text.hpp"

namespace jobwake {
namespace {

std::string loaded_cupti() {
  std::string path;
  ::dl_iterate_phdr(
      [](dl_phdr_info* module, size_t /*size*/, void* found) {
        if (!base_name(module->dlpi_name).starts_with("libcupti")) return 0;
        *static_cast<std::string*>(found) = module->dlpi_name;
        return 1;
      },
      &path);
  return path;
}

/// Two copies in one process would fight over the driver.
void* open_cupti() {
  const std::string toolkit = environment_value("CUDA_HOME");
  for (const std::string& name :
       {loaded_cupti(), std::string("libcupti.so"),
        toolkit.empty() ? "" : toolkit + "/extras/CUPTI/lib64/libcupti.so",
        toolkit.empty() ? "" : toolkit + "/lib64/libcupti.so", std::string("libcupti.so.13"),
        std::string("libcupti.so.12"), std::string(JOBWAKE_CUPTI_LIBRARY)}) {
    if (void* library = name.empty() ? nullptr : ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL))
      return library;
  }
  fail("libcupti.so was not found; set CUDA_HOME, or add its directory to LD_LIBRARY_PATH");
}

}  // namespace

Cupti::Cupti() : library_(open_cupti()) {
  // The tracer reads only the start of each record, which these releases lay out alike.
  constexpr uint32_t of_cuda_12 = 18;
  constexpr uint32_t of_cuda_14 = 140000;
  uint32_t version = 0;
  check(GetVersion(&version), "cuptiGetVersion");
  if (version < of_cuda_12 || version >= of_cuda_14)
    fail("CUPTI's version {} is not one of CUDA 12 or 13", version);
}

void* Cupti::find(const char* name) const {
  void* function = ::dlsym(library_, name);
  if (!function) fail("libcupti.so has no {}", name);
  return function;
}

void Cupti::check(CUptiResult result, std::string_view call) const {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) fail("{}", cupti_is_taken);
  const char* text = nullptr;
  GetResultString(result, &text);
  fail("{} failed with {}", call, text ? text : std::to_string(result));
}

}  // namespace jobwake
