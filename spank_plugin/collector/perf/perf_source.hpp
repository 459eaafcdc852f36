// The perf source: reads the kernel's rings, keeps the process table current and hands out the samples.
#pragma once

#include <poll.h>

#include <map>

#include "spank_plugin/collector/perf/ring.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

class PerfSource {
 public:
  void add_event(uint32_t cpu, Fd event) { cpus_[cpu].events.push_back(std::move(event)); }
  std::vector<uint32_t> cpus() const;

  /// Maps one ring for each CPU, as large as `total_bytes` and the limit on locked memory allow.
  void map_rings(size_t total_bytes);

  /// Adds the descriptors that become readable when a ring is half full.
  void add_wakeups(std::vector<pollfd>& fds) const;
  /// Takes poll's results for those descriptors.
  void note_wakeups(std::span<const pollfd> fds);

  /// Applies every record up to `until`, in order of time, and appends the samples of the job's threads.
  /// Their stacks are valid until `release`. Returns how many records the kernel had to drop.
  uint64_t drain(Instant until, ProcessTable& table, std::vector<Sample>& samples);
  void release();

 private:
  struct Cpu {
    std::vector<Fd> events;
    std::optional<Ring> ring;
    size_t polled_event = 0;
    uint64_t read_until = 0;
  };

  bool try_map_rings(size_t ring_bytes);

  std::map<uint32_t, Cpu> cpus_;
};

}  // namespace jobwake
