// Records the names that runtimes write to their maps for perf.
#pragma once

#include <set>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class PerfMapProbe final : public Probe {
 public:
  explicit PerfMapProbe(const ProbeContext& context) : recorder_(context.recorder) {}

  void on_samples(std::span<const Sample> samples) override;
  void between_rounds(Instant now) override;
  void on_end() override;

 private:
  void record_names(PerfMap& map);

  Recorder& recorder_;
  /// Each is read once more when its program has ended.
  std::set<std::shared_ptr<PerfMap>> maps_;
  Instant next_reading_;
};

}  // namespace jobwake
