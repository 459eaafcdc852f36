// Follows the use and memory of a step's GPUs, on a thread of its own: NVML can take seconds, or hang with
// its driver. So the process must end by _exit.
#pragma once

#include <condition_variable>
#include <set>

#include "spank_plugin/collector/probes/gpu/device_choice.hpp"
#include "spank_plugin/collector/probes/gpu/nvml.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class DeviceWatch {
 public:
  /// Starts at once if Slurm has given the step GPUs.
  DeviceWatch(std::string library, Recorder& recorder);

  /// A process has loaded this library of a GPU's driver.
  void on_driver(const fs::path& library);
  /// Waits for the first readings until the deadline, and records what is new.
  void record(const ProcessTable& table, Instant deadline);

 private:
  struct Bucket {
    uint64_t observed_us = 0;
    uint64_t busy_us = 0;
    uint32_t memory_mib = 0;
  };
  struct Watched {
    Nvml::Device device;
    std::vector<Bucket> buckets;
    std::vector<uint32_t> pids;

    void add(const Nvml::Reading& reading, uint64_t from_us, uint64_t until_us);
  };

  /// Does nothing if it has started.
  void start(std::string library);
  void watch(const std::string& library);
  /// The collector has none of the job's variables, and so none of the libraries that its modules add.
  void look_where_the_job_does(const ProcessTable& table);

  const std::string library_;
  Recorder& recorder_;
  const Instant origin_;
  const GpuAllocation allocation_;
  fs::path driver_directory_;
  std::set<fs::path> tried_;
  bool started_ = false;

  std::mutex mutex_;
  std::condition_variable first_read_;
  std::vector<Watched> watched_;
  std::string problem_;
  bool has_answered_ = false;
  bool has_news_ = false;
  bool lacks_library_ = false;
};

}  // namespace jobwake
