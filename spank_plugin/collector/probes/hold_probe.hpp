// Records which ranks are held, for `jobwake attach`, and tells the user of those that cannot be.
#pragma once

#include <set>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class HoldProbe final : public Probe {
 public:
  explicit HoldProbe(const ProbeContext& context)
      : shared_(**context.board),
        table_(context.table),
        recorder_(context.recorder),
        scheduler_(context.scheduler) {}

  /// `jobwake release` finds the step through the store.
  void on_start(Source /*source*/) override { scheduler_.checkpoint_soon(); }
  bool polls_board() const override { return true; }
  void between_rounds(Instant now) override;
  /// Notes the chosen tasks whose program never came to be held.
  void on_end() override;

 private:
  /// True if a rank has been held or released since the last call.
  bool update();
  void check_program(const LiveProcess& process);

  const board::Board& shared_;
  const ProcessTable& table_;
  Recorder& recorder_;
  Scheduler& scheduler_;
  std::map<uint32_t, bool> released_by_rank_;
  std::set<std::pair<uint32_t, std::string>> checked_programs_;
  std::set<uint32_t> told_ranks_;
};

}  // namespace jobwake
