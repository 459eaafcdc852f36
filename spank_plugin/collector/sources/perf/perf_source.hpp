// The perf source: reads the kernel's rings, keeps the process table current and hands out the samples.
#pragma once

#include <map>

#include "spank_plugin/collector/sources/perf/ring.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

class PerfSource final : public SampleSource {
 public:
  void add_event(uint32_t cpu, Fd event) { cpus_[cpu].events.push_back(std::move(event)); }

  /// Maps one ring for each CPU, as large as `total_bytes` and the limit on locked memory allow.
  void map_rings(size_t total_bytes);

  uint64_t drain(Instant until, ProcessTable& table, std::vector<Sample>& samples) override;
  void release() override;
  /// A ring's descriptor becomes readable when it is half full.
  void add_wakeups(std::vector<pollfd>& fds) const override;
  void note_wakeups(std::span<const pollfd> fds) override;

 private:
  struct Cpu {
    std::vector<Fd> events;
    std::optional<Ring> ring;
    size_t polled_event = 0;
    uint64_t read_until = 0;
    uint64_t told_lost = 0;  ///< By the ring's own records.
    uint64_t known_lost = 0;
  };
  struct Record;

  bool try_map_rings(size_t ring_bytes);
  /// False if the ring holds something that is no record.
  static bool read_records(uint32_t number, Cpu& cpu, Instant until, std::vector<Record>& records);
  static uint64_t newly_lost(Cpu& cpu, bool is_full);
  static void read_excerpts(const Record& record, Sample& sample);
  static bool read_sample(const Record& record, ProcessTable& table, std::vector<Sample>& samples);
  static void apply_event(const Record& record, ProcessTable& table);

  std::map<uint32_t, Cpu> cpus_;
};

}  // namespace jobwake
