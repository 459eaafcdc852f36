// What one node recorded of one step. A file is a series of partial recordings, of which the later
// ones update the earlier: see docs/recording-format.md.
#pragma once

#include <optional>

#include "lib/recording/gpu_records.hpp"
#include "lib/recording/path_records.hpp"
#include "lib/recording/process_records.hpp"
#include "lib/recording/runtime_records.hpp"
#include "lib/recording/step_records.hpp"

namespace jobwake {

constexpr uint32_t max_table_rows = 4'000'000;

/// Everything but the histories and timelines, which a profile does not need and which are slow to decode.
struct RecordingCore {
  std::optional<Step> step;
  std::optional<Progress> progress;
  std::vector<Task> tasks;
  std::vector<TaskExit> exits;
  std::vector<Problem> problems;
  std::vector<Hold> holds;
  std::vector<Failure> failures;
  std::string slurm_state;  ///< Of the job, as in TIMEOUT, if this node asked when the step was killed.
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
  bool sealed = false;  ///< Set in the last part of each write, so that a cut between parts shows.

  static void fields(auto& self, auto&& field) {
    field(1, self.step), field(2, self.progress), field(3, self.tasks), field(4, self.exits);
    field(5, self.problems), field(6, self.processes), field(7, self.threads), field(8, self.modules);
    field(9, self.sites), field(10, self.paths), field(11, self.weights), field(12, self.symbols);
    field(15, self.sealed), field(16, self.holds), field(17, self.failures), field(18, self.slurm_state);
    field(19, self.gpu_modules), field(20, self.gpus), field(21, self.traced_cubins),
        field(22, self.gpu_names);
    field(23, self.gpu_work), field(24, self.message_queues), field(25, self.user_threads);
  }
};

struct Recording : RecordingCore {
  std::vector<Sighting> sightings;
  std::vector<Timeline> timelines;

  static constexpr uint32_t sightings_field = 13;
  static constexpr uint32_t timelines_field = 14;
  static void fields(auto& self, auto&& field) {
    RecordingCore::fields(self, field);
    field(sightings_field, self.sightings), field(timelines_field, self.timelines);
  }
};

}  // namespace jobwake
