// Finds the runs that a command's arguments mean.
#pragma once

#include <functional>
#include <optional>

#include "analyzer/jobs/job_name.hpp"
#include "analyzer/jobs/runs.hpp"
#include "analyzer/jobs/store_choice.hpp"

namespace jobwake {

struct JobQuery {
  std::string job;            ///< A job's name or a path.
  std::optional<size_t> run;  ///< Counted from 1, the earliest; by default the latest.
  /// If it names a step. The job's runs are then counted by that step alone.
  bool opens_step_alone = false;
};

/// A job, as the arguments of a command name it.
struct JobRequest {
  StoreChoice choice;
  JobQuery query;
};

/// The store has nothing of a job of that name.
struct NoRecording : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct FoundJob {
  Run run;
  size_t run_number = 1;
  size_t run_count = 1;
  /// If an array was named: the latest run of each of its tasks. `run` is then the last.
  std::vector<Run> array_tasks;
  bool whole_job = true;  ///< No step was named.
  bool is_latest = true;  ///< Of its owner's runs.
  std::string note_on_owners;
  std::vector<Run> requeued_runs;  ///< Those of the same job that came before `run`, the first first.

  /// On other runs and other users' jobs of that name.
  std::vector<std::string> notes() const;
};

/// Prefers the caller's own jobs, and then those of the user whom Slurm names.
///  `store` is called only if the job is not given by its path.
/// Throws, saying where it looked.
FoundJob find_job(const JobQuery& query, const std::function<fs::path()>& store);

FoundJob find_job(const JobRequest& request);

/// Drops the files of other steps. Throws if that is all of them.
void keep_step(Run& run, const JobName& name);

/// Up to `limit` of the latest runs that the caller may read, the latest first.
FoundRuns latest_runs(const fs::path& store, size_t limit);

}  // namespace jobwake
