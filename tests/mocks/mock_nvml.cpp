// A mock of NVML. At every call it reads the file "gpus" beside itself, with a line for each device:
//
//   MINOR_NUMBER SM_NUMBER BUSY_PERCENT USED_MIB PID
//
// A busy share of -N stands for N instances of MIG. Without the file there is no driver; with a FIFO, NVML
// hangs.

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <dlfcn.h>
#include <nvml.h>

#include <cstdint>
#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace {

constexpr uint64_t reserved_bytes = uint64_t{500} << 20;

struct Gpu {
  unsigned minor_number = 0;
  int sm = 0;
  int busy_percent = 0;
  uint64_t used_mib = 0;
  unsigned pid = 0;
};

std::vector<Gpu> all_gpus() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(all_gpus), &library);
  const std::string path = library.dli_fname;
  std::ifstream file(path.substr(0, path.rfind('/')) + "/gpus");
  std::vector<Gpu> gpus;
  for (Gpu gpu; file >> gpu.minor_number >> gpu.sm >> gpu.busy_percent >> gpu.used_mib >> gpu.pid;)
    gpus.push_back(gpu);
  return gpus;
}

Gpu gpu_of(nvmlDevice_t device) { return all_gpus().at(reinterpret_cast<uintptr_t>(device) - 1); }

}  // namespace

nvmlReturn_t nvmlInit_v2() { return all_gpus().empty() ? NVML_ERROR_DRIVER_NOT_LOADED : NVML_SUCCESS; }
const char* nvmlErrorString(nvmlReturn_t /*result*/) { return "Driver Not Loaded"; }

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  *count = all_gpus().size();
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  *device = reinterpret_cast<nvmlDevice_t>(uintptr_t{index} + 1);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size) {
  std::snprintf(text, size, "GPU-mock-%u", gpu_of(device).minor_number);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t /*device*/, char* text, unsigned size) {
  std::snprintf(text, size, "Mock GPU");
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* number) {
  *number = gpu_of(device).minor_number;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  *major = gpu_of(device).sm / 10;
  *minor = gpu_of(device).sm % 10;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  memory->total = uint64_t{80} << 30;
  memory->used = reserved_bytes + (gpu_of(device).used_mib << 20);
  memory->free = memory->total - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  memory->total = uint64_t{80} << 30;
  memory->reserved = reserved_bytes;
  memory->used = gpu_of(device).used_mib << 20;
  memory->free = memory->total - memory->reserved - memory->used;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* place) {
  *place = {.bus = static_cast<unsigned>(reinterpret_cast<uintptr_t>(device))};
  return NVML_SUCCESS;
}

/// Each of a GPU's instances has the GPU's own line.
nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  *count = gpu_of(device).busy_percent < 0 ? 7 : 0;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* instance) {
  *instance = device;
  return static_cast<int>(index) < -gpu_of(device).busy_percent ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* use) {
  const int percent = gpu_of(device).busy_percent;
  if (percent < 0) return NVML_ERROR_NOT_SUPPORTED;
  *use = {.gpu = static_cast<unsigned>(percent), .memory = 1};
  return NVML_SUCCESS;
}

/// Another user's process comes first.
nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_v2_t* processes) {
  if (*count < 2) {
    *count = 2;
    return NVML_ERROR_INSUFFICIENT_SIZE;
  }
  processes[0] = {.pid = 1};
  processes[1] = {.pid = gpu_of(device).pid};
  *count = processes[1].pid == 0 ? 1 : 2;
  return NVML_SUCCESS;
}
