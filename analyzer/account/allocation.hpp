// Compares the CPUs that a job was given with the threads that it had at work.
#pragma once

#include <set>
#include "analyzer/account/profile.hpp"

namespace jobwake {

class CoreUse {
 public:
  /// `whole_job`: the allocation is the job's, and not just that of the steps that are added.
  explicit CoreUse(bool whole_job) : whole_job_(whole_job) {}

  void add_node(const Step& step);
  /// A thread that does the job's work, and is no helper or launcher.
  void add_thread(const Step& step, const Thread& thread);

  /// Adds this job's to `total`.
  void finish(uint64_t elapsed_us, Allocation& total);

 private:
  struct Node {
    uint64_t cpus = 0;
    uint64_t threads_per_core = 1;
    std::vector<std::pair<uint64_t, int>> changes;  ///< In the number of threads, by the node's clock.
  };

  void add_jobs_nodes(const Step& step);

  bool whole_job_;
  std::set<std::string> seen_node_lists_;
  std::map<std::string, Node> nodes_;
};

}  // namespace jobwake
