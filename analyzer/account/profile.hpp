// Where a job's time went, by rank, function and program.
//
// "Rank time" is the wall time of the ranks' threads, less their idle time: the sleep of helper threads,
// and a process's wait for others of its rank. Those would otherwise outweigh all that a program does.
#pragma once

#include <array>

#include <algorithm>
#include <numeric>
#include "analyzer/account/costs/request.hpp"
#include "analyzer/account/costs/step_costs.hpp"
#include "analyzer/account/demise.hpp"
#include "analyzer/account/gpu_profile.hpp"
#include "analyzer/account/mpi/call_sites.hpp"
#include "analyzer/account/mpi/mismatches.hpp"
#include "analyzer/account/packed.hpp"
#include "analyzer/account/traffic.hpp"
#include "analyzer/format/amounts.hpp"
#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/outline.hpp"
#include "analyzer/symbols/symbolizer.hpp"

namespace jobwake {

/// Stands for the processes that are no rank: a script that starts steps, and launchers such as mpirun.
constexpr uint32_t no_rank = UINT32_MAX;

/// One measure across the recorded ranks. Each rank of each step counts once. What is no rank adds to the
/// total and may be the maximum.
struct Spread {
  uint64_t total = 0;
  uint64_t min = 0;
  uint64_t max = 0;
  uint32_t max_rank = 0;
  double mean = 0;
};

constexpr uint32_t root_node = 0;

/// A function, as called from one line of its parent.
struct CallNode {
  uint32_t parent = root_node;
  uint32_t call_site = no_location;
  uint32_t location = no_location;  ///< The line of its own function that has the most time.
  Activity activity = Activity::compute;
  Holdup holdup = Holdup::none;
  uint64_t self_cpu_us = 0;
  uint64_t self_other_us = 0;  ///< Rank time off the CPU.
  uint64_t self_idle_us = 0;
  Spread total_us;                 ///< Rank time, with its callees'.
  std::vector<uint32_t> children;  ///< The longest first.
};

/// A line within a node of the tree: where a path ends.
struct Spot {
  uint32_t node = root_node;
  uint32_t location = no_location;
  uint64_t cpu_us = 0;
  uint64_t other_us = 0;
  uint64_t idle_us = 0;
};
constexpr uint32_t root_spot = 0;

enum class TimeKind : uint8_t { cpu, off_cpu, idle };

struct SpotTime {
  uint32_t spot = 0;
  TimeKind kind = TimeKind::cpu;
  uint64_t time_us = 0;

  static void numbers(auto& self, auto&& take) {
    take(self.spot);
    take(self.kind);
    take(self.time_us);
  }
};

/// A node's own rank time. An MPI or CUDA call has that of everything below it.
struct NodeTime {
  uint32_t node = 0;
  uint64_t time_us = 0;
};

/// What a rank did over time.
struct Course {
  struct Bucket {
    std::array<uint32_t, activity_count> activity_ms{};  ///< Of all its threads.
    uint32_t spot = root_spot;                           ///< The one that dominated, if one did.
    uint64_t rss_bytes = 0;                              ///< Zero if it was not read.

    static void numbers(auto& self, auto&& take) {
      for (auto& time_ms : self.activity_ms) take(time_ms);
      take(self.spot);
      take(self.rss_bytes);
    }
  };

  uint64_t started_unix_us = 0;
  uint64_t bucket_us = 0;
  Packed<Bucket> buckets;
};

struct HotFunction {
  uint32_t location = 0;  ///< Its hottest line.
  Spread self_us;         ///< CPU time. An MPI or CUDA call has that of everything below it.
  Spread total_us;        ///< Rank time, with its callees'.
};

/// The line of the program from which threads blocked in one system call.
struct BlockingPlace {
  uint32_t location = 0;
  Wait wait;
  uint64_t time_us = 0;
};

struct ProgramUse {
  std::string name;
  uint64_t runs = 0;
  uint64_t failures = 0;
  uint64_t cpu_us = 0;
  uint64_t peak_rss_bytes = 0;  ///< Of its largest process.
  uint64_t read_bytes = 0;      ///< Of files, as are the next.
  uint64_t written_bytes = 0;
  uint64_t pipe_wait_us = 0;  ///< For another process of the job.
};

/// The function of the program, or the MPI or CUDA call, with the most CPU time. It has that of the functions
/// which are inlined into it and of the system's libraries, so it is the same with and without DWARF.
struct Hottest {
  uint32_t location = no_location;
  uint64_t cpu_us = 0;
};

struct RankProfile {
  std::string job;
  std::string step;
  uint32_t rank = 0;
  std::string node;
  std::vector<uint32_t> cpus;
  std::optional<Ending> ending;
  std::optional<Singleton> singleton;  ///< If it was alone in MPI.
  uint64_t process_count = 0;
  uint64_t thread_count = 0;
  uint64_t peak_rss_bytes = 0;  ///< Of all its processes at one time.
  Moved moved;
  ThreadTimes times;  ///< Of all its threads, idle time included.
  std::array<uint64_t, activity_count> activity_us{};
  uint64_t idle_us = 0;
  uint64_t transport_us =
      0;  ///< The part of its communication that a library's threads ran beside the program's.
  bool has_gpu_collectives = false;
  uint64_t gpu_wait_us = 0;
  uint64_t gpu_wait_for_ranks_us = 0;  ///< The part of that which `find_gpu_waits_for_ranks` has found.
  uint64_t wall_us = 0;                ///< From the start of its first thread to the end of its last.
  uint32_t node_cpus = 0;              ///< Those of its step on its node, as is the memory.
  uint64_t node_memory_bytes = 0;
  uint64_t node_peak_bytes = 0;          ///< Of that memory, without cached files; 0 in older recordings.
  std::vector<NodeTime> heaviest_nodes;  ///< At most `most_heavy_nodes`, in no order.
  Packed<SpotTime> spot_times;           ///< Only on request.
  Course course;                         ///< Only on request, and for the rank with the most memory.

  /// As JOB.STEP, the same for all components of a heterogeneous job.
  std::string step_name() const { return without_component(job) + "." + step; }
  uint64_t read_bytes() const { return moved.read[Channel::file]; }
  uint64_t written_bytes() const { return moved.written[Channel::file]; }
  uint64_t time_us() const { return std::accumulate(activity_us.begin(), activity_us.end(), uint64_t{0}); }
  /// The wall time in which it was neither in MPI nor without a CPU. While one thread is in MPI, the others
  /// wait for it.
  double work_us() const {
    const uint64_t had_us = time_us() - time_in(Activity::cpu_wait) - time_in(Activity::unobserved);
    return std::max(0.0, static_cast<double>(had_us) / width() - communication_us());
  }
  /// Of its wall time.
  double communication_us() const {
    return static_cast<double>(time_in(Activity::mpi) - transport_us + gpu_wait_for_ranks_us);
  }
  /// The threads that it had, on average, without the idle ones.
  double width() const { return std::max(1.0, ratio(time_us(), wall_us)); }
  uint64_t time_in(Activity activity) const { return activity_us[static_cast<size_t>(activity)]; }
};
constexpr size_t most_heavy_nodes = 64;

/// Something that a report lacks, and why.
struct Gap {
  std::string text;
  std::string nodes;       ///< Where, if it is a matter of nodes.
  bool printed = false;    ///< It went to the job's standard error when it happened.
  bool is_damage = false;  ///< A file cannot be read, wholly or in part.
};

struct Coverage {
  uint64_t ranks_expected = 0;
  uint64_t ranks_recorded = 0;
  uint64_t samples = 0;
  uint64_t lost_samples = 0;
  uint64_t complete_samples = 0;
  std::string source;
  double hz = 0;
  bool kernel_time_sampled = true;
  std::string missing_nodes;
  std::vector<Gap> gaps;

  double period_us() const { return 1e6 / std::max(hz, 1.0); }
  double complete_path_share() const { return samples == 0 ? 1 : ratio(complete_samples, samples); }
};

struct Cost {
  uint64_t collector_cpu_us = 0;          ///< Of all nodes.
  uint64_t collector_peak_rss_bytes = 0;  ///< The highest on any node.
  uint64_t recording_bytes = 0;
};

struct Allocation {
  uint64_t cpus = 0;
  /// On each node, those beyond the cores that the most threads at work there at one time would fill.
  uint64_t unused_cpus = 0;
  std::string unused_nodes;  ///< Where none was.
  uint64_t core_us = 0;      ///< Its CPUs times the time for which it was recorded.
  uint32_t threads_per_core = 1;
  bool is_wholly_seen = true;   ///< No step or node of it can lack a recording.
  uint64_t unseen_core_us = 0;  ///< Otherwise, what none of the recorded steps had.
  uint64_t paused_core_us = 0;
};

struct Profile {
  JobOutline job;
  uid_t owner = 0;
  std::vector<JobOutline> array_tasks;
  Names names;
  std::vector<CallNode> nodes;  ///< A parent comes before its children.
  std::vector<Spot> spots;
  std::array<Spread, activity_count> activity_us;
  uint64_t cpu_us = 0;
  uint64_t idle_us = 0;
  std::vector<HotFunction> functions;  ///< The hottest first, as are the next two.
  std::vector<BlockingPlace> blocking_places;
  std::vector<BlockingPlace> idle_places;
  Hottest hottest;
  MpiProfile mpi;
  std::vector<Mismatch> mismatches;
  std::map<std::string, StepCosts> costs;  ///< By JOB.STEP.
  std::vector<FileRow> files;              ///< Of all steps, the longest first.
  std::vector<ProgramUse> programs;        ///< The one with the most CPU time first.
  std::vector<RankProfile> ranks;
  RankProfile launchers;  ///< All that is no rank, added together.
  Allocation allocation;
  Request request;
  QueuedSteps queued_steps;
  Demise demise;
  Spread peak_rss_bytes;
  Spread read_bytes;
  Spread written_bytes;
  GpuProfile gpu;
  Coverage coverage;
  Cost cost;

  uint64_t rank_time_us() const { return nodes[root_node].total_us.total; }
  /// Without Slurm nothing was allocated but what the threads took.
  uint64_t core_us() const {
    return job.job_id == 0 || allocation.core_us == 0 ? rank_time_us() : allocation.core_us;
  }
  double share(uint64_t time_us) const { return ratio(time_us, rank_time_us()); }
  const Spread& time_in(Activity activity) const { return activity_us[static_cast<size_t>(activity)]; }
  const Function& function_at(uint32_t location) const { return names.function_at(location); }
};

}  // namespace jobwake
