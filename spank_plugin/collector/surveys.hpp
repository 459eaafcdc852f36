// Runs the surveys of /proc, as often as the step's CPUs can afford.
#pragma once

#include "spank_plugin/collector/probes/all_probes.hpp"

namespace jobwake {

class Surveys {
 public:
  Surveys(const ProbeContext& context, const Probes& probes, Source source, size_t cpu_count, Instant started)
      : table_(context.table),
        recorder_(context.recorder),
        probes_(probes),
        by_signal_(source == Source::signal),
        cpu_count_(static_cast<int>(std::max<size_t>(1, cpu_count))),
        started_(started) {}

  bool is_due(Instant now) const { return now >= next_; }
  void run_soon() { next_ = Instant(); }
  void run(Instant now);

 private:
  ProcessTable& table_;
  Recorder& recorder_;
  const Probes& probes_;
  bool by_signal_;
  int cpu_count_;
  Instant started_;
  Instant next_;
  uint64_t rss_kib_ = 0;
};

}  // namespace jobwake
