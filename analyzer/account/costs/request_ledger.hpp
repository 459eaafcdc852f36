// Compares what a job and its steps were given with what they needed.
#pragma once

#include <map>
#include <set>

#include "analyzer/account/overlaps.hpp"
#include "analyzer/account/profile.hpp"

namespace jobwake {

class RequestLedger {
 public:
  void add_file(const NodeRecording& file, const Recording& recording);
  /// After the files of one run.
  void end_run(const JobOutline& job);
  /// `is_whole`: no step or rank was left out on purpose.
  void finish(bool is_whole, Profile& profile);

 private:
  struct Node {
    Overlaps memory_bytes;
    uint64_t cpus = 0;
  };

  void add_request(const Step& step);
  void add_sruns(const Recording& recording);
  void find_queued_steps(const JobOutline& job);

  Request request_{.is_whole = true};
  QueuedSteps queued_;
  uint64_t array_size_ = 0;
  uint64_t run_count_ = 0;

  // The run at hand.
  struct OfRun {
    std::map<std::string, Node> nodes;
    std::optional<Step> script;
    Overlaps sruns;
    uint64_t srun_us = 0;
    uint64_t most_step_cpus = 0;  ///< On the script's node, as is the next.
    uint64_t most_step_memory_mib = 0;
    uint64_t step_memory_bytes = 0;
  } run_;
};

}  // namespace jobwake
