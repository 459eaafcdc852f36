// NVIDIA's management library, loaded at run time. Its interface is declared here, so that no toolkit is
// needed.
#pragma once

#include <optional>

#include "lib/recording/gpu_records.hpp"

namespace jobwake {

class Nvml {
 public:
  struct Device {
    void* handle = nullptr;
    uint32_t minor_number = 0;  ///< As in /dev/nvidia3.
    GpuDevice record;           ///< Its index counts the visible devices in the order of their buses.
    std::string bus_id;         ///< As in 0000:3b:00.0.
    bool is_instance = false;   ///< Of MIG.
  };
  struct Reading {
    std::optional<uint32_t> busy_percent;  ///< Unknown for a GPU that is divided into MIG instances.
    uint64_t used_bytes = 0;
    std::vector<uint32_t> pids;
  };

  /// Throws if the library or the driver is missing. Can take seconds.
  explicit Nvml(const std::string& library);

  /// Those that this process may open. A GPU that is divided by MIG is given by its instances, as in Slurm.
  std::vector<Device> devices() const;
  Reading read(const Device& device) const;

 private:
  /// Gives NVML's result: 0 for success.
  template <class... Arguments>
  int call(const char* name, Arguments... arguments) const;

  std::string text_of(const char* function, void* handle) const;
  void describe(Device& device) const;
  std::vector<Device> instances_of(const Device& gpu) const;

  void* library_;
};

}  // namespace jobwake
