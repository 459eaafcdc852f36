// Follows the use and memory of a step's GPUs, on a thread of its own: NVML can take seconds, or hang with
// its driver. So the process must end by _exit.
#pragma once

#include <condition_variable>

#include "spank_plugin/collector/probes/gpu/nvml.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

class DeviceWatch {
 public:
  /// Starts at once if Slurm has given the step GPUs.
  DeviceWatch(std::string library, Recorder& recorder);

  /// Does nothing if it has started.
  void start();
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

  void watch();

  const std::string library_;
  Recorder& recorder_;
  const Instant origin_;
  const std::vector<uint32_t> allocated_;
  bool started_ = false;

  std::mutex mutex_;
  std::condition_variable first_read_;
  std::vector<Watched> watched_;
  std::string problem_;
  bool has_answered_ = false;
  bool has_news_ = false;
};

}  // namespace jobwake
