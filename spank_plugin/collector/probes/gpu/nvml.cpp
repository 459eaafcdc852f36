#include "spank_plugin/collector/probes/gpu/nvml.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <array>

#include "lib/sys/error.hpp"

namespace jobwake {
namespace {

struct NvmlMemory {
  uint64_t total, free, used;
};
struct NvmlMemory2 {
  uint32_t version = sizeof(NvmlMemory2) | 2U << 24;
  uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct NvmlPciInfo {
  std::array<char, 16> legacy_id;
  uint32_t domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> id;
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
  const auto words_of = reinterpret_cast<const char* (*)(int)>(::dlsym(library_, "nvmlErrorString"));
  fail("NVML did not start: {}", words_of ? words_of(result) : std::to_string(result));
}

std::string Nvml::text_of(const char* function, void* handle) const {
  std::array<char, 128> buffer{};
  call(function, handle, buffer.data(), uint32_t{buffer.size() - 1});
  return buffer.data();
}

void Nvml::describe(Device& device) const {
  device.record.uuid = text_of("nvmlDeviceGetUUID", device.handle);
  device.record.name = text_of("nvmlDeviceGetName", device.handle);
  if (NvmlMemory memory{}; call("nvmlDeviceGetMemoryInfo", device.handle, &memory) == 0)
    device.record.memory_bytes = memory.total;
}

std::vector<Nvml::Device> Nvml::instances_of(const Device& gpu) const {
  uint32_t count = 0;
  call("nvmlDeviceGetMaxMigDeviceCount", gpu.handle, &count);
  std::vector<Device> instances;
  for (uint32_t index = 0; index < count; ++index) {
    Device instance = gpu;
    instance.is_instance = true;
    if (call("nvmlDeviceGetMigDeviceHandleByIndex", gpu.handle, index, &instance.handle) != 0) continue;
    describe(instance);
    instances.push_back(std::move(instance));
  }
  return instances;
}

std::vector<Nvml::Device> Nvml::devices() const {
  uint32_t count = 0;
  call("nvmlDeviceGetCount_v2", &count);
  std::vector<Device> all;
  for (uint32_t index = 0; index < count; ++index) {
    Device device{.minor_number = index};
    if (call("nvmlDeviceGetHandleByIndex_v2", index, &device.handle) != 0) continue;
    call("nvmlDeviceGetMinorNumber", device.handle, &device.minor_number);
    if (NvmlPciInfo place{}; call("nvmlDeviceGetPciInfo_v3", device.handle, &place) == 0)
      device.bus_id = fmt::format("{:04x}:{:02x}:{:02x}.0", place.domain, place.bus, place.device);
    if (int major = 0, minor = 0;
        call("nvmlDeviceGetCudaComputeCapability", device.handle, &major, &minor) == 0)
      device.record.arch = fmt::format("sm_{}{}", major, minor);
    describe(device);
    const std::vector<Device> instances = instances_of(device);
    if (instances.empty()) all.push_back(std::move(device));
    all.insert(all.end(), instances.begin(), instances.end());
  }
  std::ranges::stable_sort(all, {}, &Device::bus_id);
  for (uint32_t index = 0; index < all.size(); ++index) all[index].record.index = index;
  return all;
}

Nvml::Reading Nvml::read(const Device& device) const {
  Reading reading;
  if (NvmlUtilization use{}; call("nvmlDeviceGetUtilizationRates", device.handle, &use) == 0)
    reading.busy_percent = std::min(use.gpu, 100U);
  // The first version, which is all that a driver before 510 has, counts what the driver reserves as used.
  if (NvmlMemory2 memory; call("nvmlDeviceGetMemoryInfo_v2", device.handle, &memory) == 0) {
    reading.used_bytes = memory.used;
  } else if (NvmlMemory first{}; call("nvmlDeviceGetMemoryInfo", device.handle, &first) == 0) {
    reading.used_bytes = first.used;
  }
  constexpr uint32_t most_processes = 256;
  std::array<NvmlProcess, most_processes> processes{};
  if (uint32_t count = most_processes;
      call("nvmlDeviceGetComputeRunningProcesses_v2", device.handle, &count, processes.data()) == 0) {
    for (uint32_t i = 0; i < std::min(count, most_processes); ++i) reading.pids.push_back(processes[i].pid);
  }
  return reading;
}

}  // namespace jobwake
