// What one node recorded of one step. A file is a series of partial recordings, of which the later
// ones update the earlier: see docs/recording-format.md.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/recording/cost_records.hpp"
#include "lib/recording/failure_records.hpp"
#include "lib/recording/gpu_records.hpp"
#include "lib/recording/mpi_records.hpp"
#include "lib/recording/path_records.hpp"
#include "lib/recording/process_records.hpp"
#include "lib/recording/runtime_records.hpp"
#include "lib/recording/step_records.hpp"
#include "lib/recording/trouble_records.hpp"

namespace jobwake {

constexpr uint32_t max_table_rows = 4'000'000;

/// Each member needs a row in record_table.hpp, or the build fails.
struct Recording {
  std::optional<Step> step;
  std::optional<Progress> progress;
  std::vector<Task> tasks;
  std::vector<TaskExit> exits;
  std::vector<Problem> problems;
  std::vector<Hold> holds;
  std::vector<Failure> failures;
  std::string slurm_state;  ///< Of the job, as in TIMEOUT, if this node asked when the step was killed.
  std::optional<JobOutput> output;
  std::vector<Singleton> singletons;
  std::vector<Process> processes;
  std::vector<Thread> threads;
  std::vector<Module> modules;
  Sites sites;
  Paths paths;
  std::vector<ThreadWeights> weights;
  std::vector<Symbol> symbols;
  std::vector<GpuModule> gpu_modules;
  std::vector<GpuDevice> gpus;
  std::vector<KeptCubin> traced_cubins;  ///< Those that the tracer saw run.
  std::vector<GpuName> gpu_names;
  std::vector<GpuWork> gpu_work;
  std::vector<MessageQueues> message_queues;
  std::vector<UserThreads> user_threads;
  std::vector<MpiProcess> mpi_processes;
  std::vector<FileUse> file_uses;
  std::vector<LockWait> lock_waits;
  std::vector<FreshPages> fresh_pages;
  std::optional<Pressure> pressure;
  std::optional<Trend> trend;
  std::vector<Sighting> sightings;
  std::vector<Timeline> timelines;
  bool sealed = false;  ///< Set in the last part of each write, so that a cut between parts shows.

  /// Defined in record_table.hpp.
  static void fields(auto& self, auto&& field);
};

}  // namespace jobwake
