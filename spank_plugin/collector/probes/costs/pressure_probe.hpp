// Records how much of the step was in swap, and for how long its cgroups have throttled it.
#pragma once

#include "lib/sys/cgroup.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

/// The limits among a process's cgroups that slow it down, and do not kill it.
class Throttles {
 public:
  /// `membership` is the text of /proc/PID/cgroup.
  Throttles(std::string_view membership, const fs::path& cgroup_root);

  /// Fills in what they have done since they were found.
  void read(Pressure& pressure) const;

 private:
  struct Throttle {
    Cgroup group;
    uint64_t limit = 0;
    uint64_t time_before_us = 0;
    uint64_t events_before = 0;
  };

  std::vector<Throttle> of_cpus_;
  std::vector<Throttle> of_memory_;
};

class PressureProbe final : public Probe {
 public:
  explicit PressureProbe(const ProbeContext& context) : table_(context.table), recorder_(context.recorder) {}

  void after_survey() override;

 private:
  const ProcessTable& table_;
  Recorder& recorder_;
  std::string membership_;
  std::optional<Throttles> throttles_;
  Pressure pressure_;
};

}  // namespace jobwake
