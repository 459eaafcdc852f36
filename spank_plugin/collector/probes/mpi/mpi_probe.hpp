// Records the logs in which the rank library notes MPI's calls.
#pragma once

#include <list>

#include "spank_plugin/collector/probes/mpi/watched_log.hpp"
#include "spank_plugin/collector/probes/probe.hpp"

namespace jobwake {

class MpiProbe final : public Probe {
 public:
  explicit MpiProbe(const ProbeContext& context)
      : shared_(**context.board),
        table_(context.table),
        recorder_(context.recorder),
        scheduler_(context.scheduler) {
    clock_.update();
  }

  void before_drain() override;
  void after_drain() override;
  void between_rounds(Instant now) override;
  void record_gathered(BellCall& call) override;
  void on_tasks_ended() override;

 private:
  enum class Which { urgent, all };

  uint32_t launcher_of(std::shared_ptr<LiveProcess> process);
  void watch(AttachedLog log, const std::shared_ptr<LiveProcess>& process);
  void record(Which which, Instant now);

  board::Board& shared_;
  ProcessTable& table_;
  Recorder& recorder_;
  Scheduler& scheduler_;
  TickClock clock_;
  std::vector<std::pair<pid_t, AttachedLog>> new_logs_;
  std::list<WatchedLog> logs_;
  std::map<WatchedLog::Seat, uint32_t> turns_;
  std::map<uint32_t, uint32_t> launchers_;  ///< Their numbers, by process.
  uint32_t launcher_count_ = 0;
  Instant next_of_all_;
};

}  // namespace jobwake
