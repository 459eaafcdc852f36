#include "spank_plugin/cuda/cupti_api.hpp"

#include <dlfcn.h>

#include "lib/sys/error.hpp"
#include "spank_plugin/cuda/cupti_places.hpp"

namespace jobwake {
namespace {

/// The tracer reads only the start of each record, which these releases lay out alike.
constexpr uint32_t cupti_of_cuda_12 = 18;
constexpr uint32_t cupti_of_cuda_13 = 130000;
constexpr uint32_t cupti_of_cuda_14 = 140000;

/// As in 12040; 0 if it is unknown.
int cuda_version_of_driver() {
  void* driver = ::dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto get = reinterpret_cast<int (*)(int*)>(driver ? ::dlsym(driver, "cuDriverGetVersion") : nullptr);
  int version = 0;
  if (get) get(&version);
  return version;
}

/// Why the tracer cannot use this copy; empty if it can.
std::string fault_of(void* library) {
  const auto get = reinterpret_cast<decltype(&cuptiGetVersion)>(::dlsym(library, "cuptiGetVersion"));
  uint32_t version = 0;
  if (!get || get(&version) != CUPTI_SUCCESS) return "does not tell its version";
  if (version < cupti_of_cuda_12 || version >= cupti_of_cuda_14)
    return fmt::format("has version {}, which is not one of CUDA 12 or 13", version);
  const int driver = cuda_version_of_driver();
  if (version >= cupti_of_cuda_13 && driver != 0 && driver < 13000)
    return fmt::format("is for CUDA 13, and the driver for CUDA {}", driver / 1000);
  return "";
}

void* open_cupti() {
  // Two copies in one process would fight over the driver.
  const std::string loaded = loaded_cupti();
  std::string first_fault;
  for (const std::string& name : loaded.empty() ? cupti_candidates() : std::vector{loaded}) {
    void* library = name.empty() ? nullptr : ::dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (!library) continue;
    const std::string fault = fault_of(library);
    if (fault.empty()) return library;
    if (first_fault.empty()) first_fault = fmt::format("{} {}", name, fault);
    ::dlclose(library);
  }
  fail("{}; set CUDA_HOME to a toolkit that fits the driver",
       first_fault.empty() ? "libcupti.so was not found" : first_fault);
}

}  // namespace

Cupti::Cupti() : library_(open_cupti()) {}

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
