#include "spank_plugin/collector/probes/gpu/nvml.hpp"

#include <dlfcn.h>

#include <array>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlUtilization {
  uint32_t gpu, memory;
};
struct NvmlProcess {
  uint32_t pid;
  uint64_t used_bytes;
  uint32_t gpu_instance, compute_instance;
};

constexpr int function_not_found = 13;

}  // namespace

template <class... Arguments>
int Nvml::call(const char* name, Arguments... arguments) const {
  const auto function = reinterpret_cast<int (*)(Arguments...)>(::dlsym(library_, name));
  return function ? function(arguments...) : function_not_found;
}

Nvml::Nvml(const std::string& library) : library_(::dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!library_) fail("{}", ::dlerror());
  const int result = call("nvmlInit_v2");
  if (result == 0) return;
  const auto text_of = reinterpret_cast<const char* (*)(int)>(::dlsym(library_, "nvmlErrorString"));
  fail("NVML did not start: {}", text_of ? text_of(result) : std::to_string(result));
}

std::vector<Nvml::Device> Nvml::devices() const {
  uint32_t count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  std::vector<Device> all;
  for (uint32_t index = 0; index < count; ++index) {
    Device device{.minor_number = index, .record = {.index = index}};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device.handle) != 0) continue;
    const auto text = [&](const char* function) {
      std::array<char, 128> buffer{};
      call(function, device.handle, buffer.data(), uint32_t{buffer.size() - 1});
      return std::string(buffer.data());
    };
    device.record.uuid = text("nvmlDeviceGetUUID");
    device.record.name = text("nvmlDeviceGetName");
    call("nvmlDeviceGetMinorNumber", device.handle, &device.minor_number);
    if (int major = 0, minor = 0;
        call("nvmlDeviceGetCudaComputeCapability", device.handle, &major, &minor) == 0)
      device.record.arch = fmt::format("sm_{}{}", major, minor);
    if (NvmlMemory memory{}; call("nvmlDeviceGetMemoryInfo", device.handle, &memory) == 0)
      device.record.memory_bytes = memory.total;
    all.push_back(std::move(device));
  }
  return all;
}

Nvml::Reading Nvml::read(const Device& device) const {
  Reading reading;
  if (NvmlUtilization use{}; call("nvmlDeviceGetUtilizationRates", device.handle, &use) == 0)
    reading.busy_percent = std::min(use.gpu, 100U);
  if (NvmlMemory memory{}; call("nvmlDeviceGetMemoryInfo", device.handle, &memory) == 0)
    reading.used_bytes = memory.used;
  constexpr uint32_t most_processes = 256;
  std::array<NvmlProcess, most_processes> processes{};
  if (uint32_t count = most_processes;
      call("nvmlDeviceGetComputeRunningProcesses_v2", device.handle, &count, processes.data()) == 0) {
    for (uint32_t i = 0; i < std::min(count, most_processes); ++i) reading.pids.push_back(processes[i].pid);
  }
  return reading;
}

}  // namespace jobwake
