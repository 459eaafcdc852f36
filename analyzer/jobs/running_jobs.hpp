// Tells the runs that go on from those that are over, with one question to Slurm for all of them.
#pragma once

#include <map>

#include "analyzer/jobs/runs.hpp"
#include "lib/sys/clock.hpp"

namespace jobwake {

/// For a job named run-PID that ran on this host.
bool launcher_lives(const std::string& job);

/// What the store shows of whether a run is over.
struct RunTrace {
  uid_t owner = 0;
  std::string cluster;
  std::string job;
  std::string first_node;
  bool local = false;       ///< It is of `jobwake run`.
  bool unfinished = false;  ///< Some task has no exit status.
  uint64_t started_unix_us = 0;
  uint64_t ended_unix_us = 0;  ///< As far as it was recorded.
  uint64_t written_unix_us = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.owner);
    field(2, self.cluster);
    field(3, self.job);
    field(4, self.first_node);
    field(5, self.local);
    field(6, self.unfinished);
    field(7, self.started_unix_us);
    field(8, self.ended_unix_us);
    field(9, self.written_unix_us);
  }
};

RunTrace trace_of(const Run& run);

class RunningJobs {
 public:
  /// Make it before the store is read, so that a job that ends in between counts as running. Where Slurm
  /// cannot say, an unfinished run is over once it has written nothing for `longest_silence`.
  explicit RunningJobs(Duration longest_silence);

  bool includes(const RunTrace& run) const;
  /// By Slurm's word alone.
  bool has_job(uid_t owner, const std::string& job) const { return starts_unix_s_.contains({owner, job}); }

 private:
  uint64_t asked_unix_us_ = unix_now_us();
  Duration longest_silence_;
  std::string cluster_;  ///< Empty if Slurm has not answered.
  bool sees_everyones_ = true;
  std::map<std::pair<uid_t, std::string>, uint64_t> starts_unix_s_;
};

}  // namespace jobwake
