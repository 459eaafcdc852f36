// Records what each process has used by its end, as the kernel tells its parent. Nothing else has the last
// moments of a process, or anything of one that came and went between two rounds.
#pragma once

#include <map>
#include <vector>

#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class UsageProbe final : public Probe {
 public:
  explicit UsageProbe(const ProbeContext& context)
      : board_(context.board), table_(context.table), recorder_(context.recorder) {}

  void before_drain() override;
  void after_drain() override;

 private:
  struct Children {
    FinalUsage usage;
    bool has_ended = false;   ///< Their parent has.
    uint32_t unreported = 0;  ///< They have ended, and may be part of their parent's usage all the same.
  };
  struct Ended {
    std::shared_ptr<LiveProcess> process;  ///< A copy without its mappings.
    Instant time;
  };

  void note_ended_processes();
  void forget_the_oldest();
  /// `usage` includes that of the children.
  void settle(LiveProcess& process, const FinalUsage& usage);
  void settle_peak(LiveProcess& process, uint64_t peak_bytes);
  void settle_reaped(const board::Reaped& reaped);

  const std::optional<SharedBoard>& board_;
  ProcessTable& table_;
  Recorder& recorder_;
  std::vector<board::Reaped> posts_;
  std::map<pid_t, Ended> ended_;           ///< Those whose parent has yet to report.
  std::map<uint32_t, Children> children_;  ///< By process.
  size_t settled_exits_ = 0;
};

}  // namespace jobwake
