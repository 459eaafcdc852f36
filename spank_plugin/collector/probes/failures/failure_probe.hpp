// Turns the notices of failing processes into records, each with its exact stack and its last words.
#pragma once

#include <vector>

#include "spank_plugin/collector/probes/failures/witness.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class FailureProbe final : public Probe {
 public:
  explicit FailureProbe(const ProbeContext& context)
      : shared_(**context.board),
        table_(context.table),
        recorder_(context.recorder),
        scheduler_(context.scheduler),
        witness_(context.settings) {}

  void before_drain() override;
  /// Takes up the notices that have been posted.
  bool gather() override;
  /// By now the table knows of everything that happened before `gather`.
  void record_gathered(BellCall& call) override;
  /// Lets the processes go on to their end, which may be the collector's too.
  void answer() override;

 private:
  /// True if the process has crashed, or takes an MPI program with it.
  bool record(board::Notice& posted);
  bool record_failure(board::Notice& posted, const board::Notice& notice, LiveThread& thread);
  uint32_t seconds() const { return static_cast<uint32_t>((Clock::now() - recorder_.origin()) / 1s); }

  board::Board& shared_;
  ProcessTable& table_;
  Recorder& recorder_;
  Scheduler& scheduler_;
  Witness witness_;
  std::vector<uint32_t> places_;
  Duration waited_for_minor_exits_{};
};

}  // namespace jobwake
