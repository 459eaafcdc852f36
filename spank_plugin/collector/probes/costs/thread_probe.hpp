// Records the variables that say how many threads a process is to start. A script may have set them after the
// step began.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class ThreadProbe final : public Probe {
 public:
  explicit ThreadProbe(const ProbeContext& context) : recorder_(context.recorder) {}

  void on_look(const LiveThread& thread, const LookedAt& found) override;

 private:
  Recorder& recorder_;
};

}  // namespace jobwake
