// Serves `jobwake diagnose`, which asks through the board for fresh stacks in the spool.
#pragma once

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class LookProbe final : public Probe {
 public:
  explicit LookProbe(const ProbeContext& context) : shared_(**context.board) {}

  bool gather() override {
    asked_ = shared_.looks_asked;
    return is_asked();
  }
  void record_gathered(BellCall& call) override { call.asks_for_looks = is_asked(); }
  void answer() override { shared_.looks_taken = asked_; }

 private:
  bool is_asked() const { return asked_ != shared_.looks_taken; }

  board::Board& shared_;
  uint32_t asked_ = 0;  ///< A request that comes after `gather` needs a later round.
};

}  // namespace jobwake
