// How each rank of a node has ended, by its own notice or else by its task's exit status.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/account/ending/common_clock.hpp"

namespace jobwake {

/// `mpi_error`: the library gave up inside one of its calls. `early_exit`: with 0, before MPI_Finalize.
enum class EndKind : uint8_t { out_of_memory, crash, mpi_abort, exit, signal, mpi_error, early_exit };

struct RankEnd {
  EndKind kind = EndKind::signal;
  int code = 0;  ///< The signal, for a crash and for `signal`.
  const NodeRecording* file = nullptr;
  uint32_t task = 0;
  const Failure* notice = nullptr;  ///< Of the process that failed.
  const Failure* relay = nullptr;   ///< Without that: of the shell or launcher that has passed a signal on.
  const Failure* sequel = nullptr;  ///< If a script went on after the notice: what ended that.
  const TaskExit* exit = nullptr;   ///< Of the task, if it has one.
  uint64_t time_us = 0;             ///< On its node's scale.
  int64_t common_us = 0;

  const Failure* witness() const { return notice ? notice : relay; }
  /// It is by a signal such as Slurm sends.
  bool is_kill() const;
  /// It tells of nothing but another rank's end.
  bool has_lost_peer() const { return notice && notice->role == FailureRole::lost_peer; }
};

/// With its node, task and time.
RankEnd placed(RankEnd end, const NodeRecording& file, uint32_t task, uint64_t time_us,
               const CommonClock& clock);

/// None for a task that has ended well, and none after a SIGTERM that ended the step.
std::vector<RankEnd> rank_ends_of(const NodeRecording& file, const CommonClock& clock);

/// The first failure that the tasks went on after, of those that their user would want to know of.
std::optional<RankEnd> first_hidden_end(const Files& files, const CommonClock& clock);
/// The first crash of a program from this time on.
std::optional<RankEnd> first_crash_since(int64_t common_us, const Files& files, const CommonClock& clock);

/// A handler caught Slurm's SIGTERM, and the step did not go on for long after it.
bool ends_by_sigterm(const NodeRecording& file);

/// Whatever the exit statuses say: a rank of mpirun's has failed, or the kernel has killed for lack of
/// memory.
bool has_unreported_failure(const NodeRecording& file);

/// A task's ending as a shell script would pass it on, with 128 and more for a signal.
int ending_signal(uint32_t wait_status);
bool is_crash_signal(int signal);
bool is_teardown_signal(int signal);

/// An srun that waits to start a step hears from slurmctld that the job is over, before its node does. Null
/// if none has.
const Failure* word_of_jobs_end(const NodeRecording& file);

}  // namespace jobwake
