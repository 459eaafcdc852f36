// Records where ranks spend their time in page faults on memory that they have given back and taken again.
//
// A sample that is in the kernel and in no system call is in a fault. The faults by which a process grows to
// a new peak are the price of having that memory at all, and do not count.
#pragma once

#include "spank_plugin/collector/probes/costs/heavy_paths.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class FaultProbe final : public Probe {
 public:
  explicit FaultProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void on_samples(std::span<const Sample> samples) override;
  void after_survey() override;

 private:
  struct Watched {
    std::vector<uint32_t> paths;  ///< Of its samples since the last survey.
    uint64_t peak_kib = 0;        ///< At that survey.
    uint64_t faults = 0;          ///< When it last had such samples.
  };

  struct RankFaults {
    uint64_t count = 0;
    HeavyPaths paths;
  };

  void settle(const LiveProcess& process, Watched& watched);

  const ProcessTable& table_;
  Recorder& recorder_;
  std::map<pid_t, Watched> processes_;
  std::map<uint32_t, RankFaults> ranks_;
};

}  // namespace jobwake
