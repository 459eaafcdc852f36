// The records that say who ran what, where, and how it ended. Times count from the step's start on the node.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>
#include "lib/recording/failure_records.hpp"

namespace jobwake {

/// One step as one node saw it.
struct Step {
  std::string cluster;
  std::string job;  ///< As squeue prints it: 123, 123_4 or 123+1. `jobwake run` gives run-PID.
  uint32_t job_id = 0;
  std::string id;  ///< A number, "batch" or "interactive".
  /// The same on every node of one launch; tells a step from its repeat after a requeue.
  std::string launch;
  uint32_t restart_count = 0;
  std::string job_name;
  std::string partition;
  std::string account;
  std::vector<std::string> command;
  std::vector<std::string> environment;  ///< NAME=value, for the names on the allow-list.
  std::string node;
  uint32_t node_index = 0;
  std::string node_list;
  uint32_t node_count = 0;
  uint32_t task_count = 0;      ///< On all nodes.
  uint32_t allocated_cpus = 0;  ///< On this node.
  uint64_t allocated_memory_mib = 0;
  uint64_t started_unix_us = 0;
  std::string writer_version;
  bool holds_ranks = false;
  bool heterogeneous = false;  ///< The counts are those of one component, and the node list that of all.
  uint32_t task_offset = 0;    ///< What Slurm adds to the ids of this component's tasks.

  uint32_t threads_per_core = 0;  ///< Hardware threads, if Slurm may count each as a CPU.

  static void fields(auto& self, auto&& field) {
    field(1, self.cluster);
    field(2, self.job);
    field(3, self.job_id);
    field(4, self.id);
    field(5, self.launch);
    field(6, self.restart_count);
    field(7, self.job_name);
    field(8, self.partition);
    field(9, self.account);
    field(10, self.command);
    field(11, self.environment);
    field(12, self.node);
    field(13, self.node_index);
    field(14, self.node_list);
    field(15, self.node_count);
    field(16, self.task_count);
    field(17, self.allocated_cpus);
    field(18, self.allocated_memory_mib);
    field(19, self.started_unix_us);
    field(20, self.writer_version);
    field(21, self.holds_ranks);
    field(22, self.heterogeneous);
    field(23, self.task_offset);
    field(24, self.threads_per_core);
  }
};

/// As the commands take it: JOB.STEP, or the job alone for `jobwake run`.
inline std::string step_name(const Step& step) {
  return step.job_id == 0 ? step.job : step.job + "." + step.id;
}

/// The value of a recorded variable; empty if it was not set.
inline std::string variable_of(const Step& step, std::string_view name) {
  for (const std::string& each : step.environment) {
    if (each.starts_with(name) && each[name.size()] == '=') return each.substr(name.size() + 1);
  }
  return "";
}

/// What was done about a hang. The numbers are part of the recording format.
enum class HangAction : uint8_t { none, warned, spared_in_trial, cancelled_by_option, cancelled_by_policy };

/// The collector's account of itself, as of its latest write.
struct Progress {
  uint64_t recorded_until_us = 0;
  std::string source;
  uint64_t sample_period_ns = 0;
  bool kernel_time_sampled = false;
  uint64_t lost_samples = 0;
  uint64_t collector_cpu_us = 0;
  uint64_t collector_peak_rss_bytes = 0;
  bool finished = false;       ///< The collector saw the step end.
  uint64_t terminated_us = 0;  ///< When a handler in the job caught the launcher's SIGTERM; 0 if none did.
  bool has_launched_ranks = false;
  uint32_t launched_rank_count = 0;  ///< On all nodes, as the launcher's variables say.
  uint64_t first_rank_ended_us = 0;  ///< Of the latest launcher's ranks here; 0 while all of them live.
  bool gpu_driver_loaded = false;    ///< By any process, of any maker.
  bool traces_gpu = false;           ///< The tracer was offered to the step's processes.
  uint32_t tracer_starts = 0;        ///< The processes that took it up, also if it then gave way.
  uint64_t lost_gpu_records = 0;
  bool has_traffic = false;        ///< Its threads have their `Traffic`; in older recordings they lack it.
  uint64_t peak_memory_bytes = 0;  ///< Of all processes at one time, without the pages of files.
  uint64_t paused_us = 0;          ///< For so long the step was suspended, or had a rank held.
  HangAction hang_action = HangAction::none;
  bool forwards_samples = false;  ///< Its rings are those of the step's cgroup, and filled by a BPF program.

  static void fields(auto& self, auto&& field) {
    field(1, self.recorded_until_us);
    field(2, self.source);
    field(3, self.sample_period_ns);
    field(4, self.kernel_time_sampled);
    field(5, self.lost_samples);
    field(6, self.collector_cpu_us);
    field(7, self.collector_peak_rss_bytes);
    field(8, self.finished);
    field(9, self.terminated_us);
    field(10, self.has_launched_ranks);
    field(11, self.first_rank_ended_us);
    field(12, self.launched_rank_count);
    field(13, self.gpu_driver_loaded);
    field(14, self.traces_gpu);
    field(15, self.tracer_starts);
    field(16, self.lost_gpu_records);
    field(17, self.has_traffic);
    field(18, self.peak_memory_bytes);
    field(19, self.paused_us);
    field(20, self.hang_action);
    field(21, self.forwards_samples);
  }
};

/// A process that the launcher started.
struct Task {
  uint32_t id = 0;  ///< Slurm's global task id.
  uint32_t pid = 0;
  std::vector<uint32_t> cpus;  ///< Its binding at launch.
  /// When it began to die, which for a large process is seconds before its exit; 0 if that was not seen.
  uint64_t dying_us = 0;
  bool never_seen = false;                  ///< No program of it was, so its exec may have failed.
  std::vector<Circumstance> circumstances;  ///< Of a program that ended before the rank library could start.

  static void fields(auto& self, auto&& field) {
    field(1, self.id);
    field(2, self.pid);
    field(3, self.cpus);
    field(4, self.dying_us);
    field(5, self.never_seen);
    field(6, self.circumstances);
  }
};

/// Puts a lone kill so far ahead of those that it causes that no node's clock can turn the order around.
constexpr uint64_t exit_head_start_us = 300'000;

/// The kernel's figures for a process that has ended, with the descendants that it had waited for.
struct FinalUsage {
  uint64_t cpu_us = 0;
  uint64_t peak_rss_bytes = 0;  ///< Of the largest of them; 0 if unknown.
  uint64_t stored_read_bytes = 0;
  uint64_t stored_written_bytes = 0;

  bool operator==(const FinalUsage&) const = default;
  static constexpr bool is_left_out_if_empty = true;

  static void fields(auto& self, auto&& field) {
    field(1, self.cpu_us);
    field(2, self.peak_rss_bytes);
    field(3, self.stored_read_bytes);
    field(4, self.stored_written_bytes);
  }
};

struct TaskExit {
  uint32_t task = 0;
  uint32_t wait_status = 0;
  uint64_t time_us = 0;
  uint32_t oom_kills = 0;  ///< By then, in the step's memory cgroup on this node.
  /// What slurmstepd had logged by then, as a job's state: RUNNING if it had not begun to end the step. Only
  /// the step's first node can tell.
  std::string slurm_state;
  bool held_back = false;  ///< Slurm learned of it only after `exit_head_start_us`.
  FinalUsage usage;        ///< Without its CPU time.
  /// How long before this exit slurmstepd had logged that it ends the step; zero if its log does not tell.
  uint64_t slurm_state_age_us = 0;

  static void fields(auto& self, auto&& field) {
    field(1, self.task);
    field(2, self.wait_status);
    field(3, self.time_us);
    field(4, self.oom_kills);
    field(5, self.slurm_state);
    field(6, self.held_back);
    field(7, self.usage);
    field(8, self.slurm_state_age_us);
  }
};

/// A rank that waits, or has waited, for a debugger.
struct Hold {
  uint32_t rank = 0;
  uint32_t pid = 0;
  bool released = false;

  static void fields(auto& self, auto&& field) {
    field(1, self.rank);
    field(2, self.pid);
    field(3, self.released);
  }
};

/// Why something was not recorded.
struct Problem {
  std::string text;      ///< A sentence for the user.
  bool printed = false;  ///< It went to the job's standard error.

  static void fields(auto& self, auto&& field) {
    field(1, self.text);
    field(2, self.printed);
  }
};

}  // namespace jobwake
