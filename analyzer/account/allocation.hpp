// Compares the CPUs that a job was given with the threads that it had at work.
#pragma once

#include <set>
#include "analyzer/account/overlaps.hpp"
#include "analyzer/account/profile.hpp"

namespace jobwake {

class CoreUse {
 public:
  /// `whole_job`: the allocation is the job's, and not just that of the steps that are added.
  explicit CoreUse(bool whole_job) : whole_job_(whole_job) {}

  void add_node(const NodeRecording& file);
  /// To learn whether the script has started steps that were not recorded.
  void count_sruns(const Recording& recording);
  /// A thread that does the job's work, and is no helper or launcher.
  void add_thread(const Step& step, const Thread& thread);

  /// Adds this job's to `total`.
  void finish(const JobOutline& job, Allocation& total);

 private:
  struct Node {
    uint64_t cpus = 0;
    uint32_t threads_per_core = 1;
    uint64_t steps_core_us = 0;
    uint64_t steps_paused_us = 0;
    uint64_t scripts_paused_us = 0;
    Overlaps threads;  ///< By the node's clock.
  };

  void add_jobs_nodes(const Step& step);

  bool is_wholly_seen(const JobOutline& job) const;

  bool whole_job_;
  bool is_of_a_script_ = false;
  uint64_t srun_count_ = 0;
  std::set<std::string> seen_node_lists_;
  std::map<std::string, Node> nodes_;
};

}  // namespace jobwake
