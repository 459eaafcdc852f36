// Gathers what the recordings say about GPUs, and makes the profile's part for them.
#pragma once

#include "analyzer/account/coverage.hpp"
#include "analyzer/account/kernel_links.hpp"

namespace jobwake {

class GpuLedger {
 public:
  void add_file(const NodeRecording& file, const Recording& recording);
  /// `node` is where the path ends in the call tree.
  void add_work(const Recording& recording, const GpuWork& work, uint32_t node);

  /// Needs the profile's job, names and call tree.
  void finish(Profile& profile, bool read_cubins, CoverageLedger& gaps);

 private:
  struct Sighted {
    GpuDevice device;
    uint64_t started_unix_us = 0;
    bool by_script = false;
  };

  static GpuUse merge(const std::vector<Sighted>& records, uint64_t job_started_unix_us);

  JobGpuCode code_;
  /// By job, node and index.
  std::map<std::tuple<std::string, std::string, uint32_t>, std::vector<Sighted>> devices_;
  std::set<std::pair<std::string, std::string>> nodes_with_driver_;
  TracedWork work_;
  bool tracer_offered_ = false;
  uint64_t tracer_starts_ = 0;
  uint64_t lost_records_ = 0;
};

}  // namespace jobwake
