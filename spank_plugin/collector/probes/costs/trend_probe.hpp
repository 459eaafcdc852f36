// Records where the node's ranks spend their time in each part of the step, so that a function that takes
// ever longer can be found.
#pragma once

#include <unordered_map>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class TrendProbe final : public Probe {
 public:
  explicit TrendProbe(const ProbeContext& context)
      : recorder_(context.recorder), scheduler_(context.scheduler) {}

  void on_samples(std::span<const Sample> samples) override;
  void on_look(const LiveThread& thread, const LookedAt& found) override;
  void between_rounds(Instant now) override;
  void on_tasks_ended() override { record(); }

 private:
  struct Sums {
    std::unordered_map<uint32_t, uint64_t> time_us;  ///< By path.
    uint64_t collective_calls = 0;
    uint64_t write_calls = 0;
  };

  /// Makes the epochs longer if need be.
  Sums& epoch_at(Instant time);
  /// Leaves only the paths with a notable part of the time.
  void thin_out(Sums& sums) const;
  void record();

  Recorder& recorder_;
  const Scheduler& scheduler_;
  uint64_t epoch_us_ = 200'000;
  std::vector<Sums> epochs_;
  uint64_t recorded_until_us_ = 0;
};

}  // namespace jobwake
