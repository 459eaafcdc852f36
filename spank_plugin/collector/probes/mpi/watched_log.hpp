// One process's log of MPI calls, as the collector has attached it.
#pragma once

#include <sys/shm.h>

#include "spank_plugin/collector/probes/mpi/lateness.hpp"
#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {

using AttachedLog = Owned<board::MpiLog, ::shmdt>;

/// Null unless the segment is a log that this process has made.
AttachedLog attach_log(int segment, pid_t process);

class WatchedLog {
 public:
  /// Which rank of which MPI_COMM_WORLD it is: the launch, the launcher, the size and the rank.
  using Seat = std::tuple<uint64_t, uint32_t, uint32_t, uint32_t>;

  WatchedLog(AttachedLog log, std::shared_ptr<LiveProcess> process, uint32_t launcher, Instant now);

  uint32_t process() const { return record_.process; }
  const Seat& seat() const { return seat_; }
  void set_turn(uint32_t turn) { record_.turn = turn; }
  /// Two programs run side by side, and nothing tells which ranks are of which.
  void note_twin() { has_twin_ = true; }
  bool has_finalized() const { return log_->stage == board::MpiLog::Stage::finalized; }
  bool has_ended() const { return process_->thread_count == 0 || process_->exec_count != exec_count_; }

  /// In each round.
  void follow(Recorder& recorder, const TickClock& clock, Instant now);
  bool has_news() const { return recorded_ != state_ || record_.is_still != is_still_; }
  /// What a diagnosis would go by has changed.
  bool has_urgent_news() const { return record_.is_still != is_still_ || (is_still_ && has_news()); }
  void record(Recorder& recorder, const TickClock& clock);

 private:
  /// It changes whenever a call begins or ends.
  using State = std::tuple<uint64_t, uint64_t, board::MpiLog::Stage>;

  State read_state() const { return {log_->serial, log_->current.serial, log_->stage}; }
  void name_sites(Recorder& recorder);
  void count_collective_calls(Recorder& recorder);
  Frame caller_of(const board::MpiSite& site) const;
  void read_communicators(bool with_flows);

  AttachedLog log_;
  std::shared_ptr<LiveProcess> process_;
  uint32_t exec_count_;
  std::shared_ptr<const AddressSpace> space_;
  Seat seat_;
  bool has_twin_ = false;
  State state_;
  State recorded_;
  Instant changed_;
  bool is_still_ = false;
  uint64_t collective_calls_ = 0;
  Lateness lateness_;
  MpiProcess record_;
};

}  // namespace jobwake
