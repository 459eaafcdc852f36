// Why a job died or stands still: the model behind `diagnose`.
#pragma once

#include <array>
#include <memory>
#include "analyzer/account/ending/rank_ends.hpp"
#include "analyzer/account/mpi/mismatches.hpp"
#include "analyzer/jobs/outline.hpp"
#include "analyzer/symbols/symbolizer.hpp"
#include "lib/causes/cause.hpp"
#include "lib/slurm/account.hpp"

namespace jobwake {

struct Stack {
  /// Locations, innermost first. Unless it is a failure's, a stack ends at its call of MPI, a collective or
  /// CUDA.
  std::vector<uint32_t> frames;
  bool complete = false;
  Wait wait;  ///< What it is blocked in, outside of MPI.
  std::optional<size_t>
      communication;  ///< The frame of the MPI function or collective that the program has called.
  std::optional<size_t> own_frame;  ///< The innermost that is the program's own, with a line if one has.

  bool is_in_gpu_call = false;
  Meanings meanings;  ///< Also those of the frames that are left out.

  bool operator<(const Stack& other) const {
    return std::tie(frames, complete, wait.name, own_frame, communication, meanings) <
           std::tie(other.frames, other.complete, other.wait.name, other.own_frame, other.communication,
                    other.meanings);
  }
};

/// An index into `Diagnosis::stacks`.
using StackId = uint32_t;
constexpr StackId unknown_stack = 0;

struct ThreadPosition {
  uint32_t tid = 0;
  std::string name;
  bool main = false;
  ThreadState state = ThreadState::running;
  std::string object;
  StackId stack = unknown_stack;
  uint64_t still_us = 0;  ///< For how long it had shown no progress.
  uint64_t since_us = 0;  ///< With the next, the whole of that standing, on its node's scale.
  uint64_t until_us = 0;
  bool wakes = false;     ///< It is blocked, but has had a CPU again and again.
  bool is_timed = false;  ///< Its wait would also end by itself.
  Blocker::Kind awaits = Blocker::Kind::unknown;
  bool is_followed = false;  ///< What it waits for is another thread or process of the step.
  bool is_awaited = false;   ///< Its rank's first thread waits for it, if only through others.
};

/// What a process is to a rank's program.
enum class Kinship : uint8_t { same, child, parent, other_rank, other };

struct ProcessThread {
  ThreadPosition thread;
  Kinship kinship = Kinship::same;
  std::string program;
  uint32_t pid = 0;
  uint32_t rank = 0;
};

struct WaitStep {
  ProcessThread waiter;
  std::string name;  ///< See `Blocker`, as for the next.
  std::string outsider;
  size_t alternatives = 0;  ///< The others that could end its wait as well as the next step's thread.
};

struct DeadWorker {
  uint32_t pid = 0;
  int signal = 0;
  int exit_code = 0;
  StackId stack = unknown_stack;  ///< Exact, if it is known.
};

/// A wait, followed to its end.
struct WaitChain {
  std::vector<WaitStep> steps;            ///< Each waits for the thread of the next.
  std::optional<size_t> cycle_start;      ///< The last waits for this one.
  bool is_deadlock = false;               ///< Nothing can end a wait of that cycle.
  std::optional<DeadWorker> dead_worker;  ///< Of the pool that the last step waits for.
  std::vector<StackId> coroutines;        ///< Of the last step's idle loop, the newest first.
};

/// In order of their claim to be a culprit.
enum class RankStatus { failed, silent, held, alive, ended };

/// Where a rank was at the moment that is diagnosed.
struct RankPosition {
  uint32_t rank = 0;
  std::string node;
  RankStatus status = RankStatus::alive;
  std::string program;
  /// First comes the one that speaks for the rank: the one that failed, or calls MPI, or the main one.
  std::vector<ThreadPosition> threads;
  bool exact = false;         ///< The first thread's stack is that of its failure or exit, and no sample.
  uint64_t quiet_us = 0;      ///< For how long none of its threads and children had made progress.
  uint32_t process = 0;       ///< Its program's id in the recording.
  uint64_t pulseless_us = 0;  ///< For how long none had even written a heartbeat.
  bool is_idle = false;       ///< It waits for its user's input, or for a connection.
  std::vector<ProcessThread>
      relatives;  ///< Of its program's descendants, and of other processes that it waits for.
  std::shared_ptr<const WaitChain> chain;  ///< Null if nothing more is known than where it is blocked.
  std::vector<StackId>
      collectives_seen;  ///< If it is in a framework's collective: all that it was ever seen in.

  StackId stack() const { return threads.empty() ? unknown_stack : threads.front().stack; }
};

/// Threads that are in the same place.
struct ThreadGroup {
  ThreadPosition example;
  std::array<uint32_t, 5> states{};  ///< Counts, by `ThreadState`.
  uint64_t least_still_us = UINT64_MAX;
  uint64_t most_still_us = 0;
  uint32_t count = 0;
  std::string program;  ///< Only of children.
};

/// Ranks whose first threads are in the same place.
struct RankClass {
  std::vector<uint32_t> ranks;
  std::string nodes;
  RankStatus status = RankStatus::alive;
  bool has_culprit = false;
  ThreadGroup first_threads;
  std::vector<ThreadGroup> other_threads;
  std::vector<ThreadGroup> children;  ///< By their first threads.
};

/// What ended the first rank to fail.
struct FirstFailure {
  EndKind kind = EndKind::crash;
  int code = 0;  ///< The signal, for a crash and for `signal`.
  uint64_t elapsed_us = 0;
  std::optional<Failure> notice;
  std::optional<Failure> relay;   ///< See `RankEnd`.
  bool is_in_job_script = false;  ///< So it is of no rank.
  bool uncaught_exception = false;
};

/// Of a rank that was being ended already.
struct LateCrash {
  uint32_t rank = 0;
  std::string node;
  FirstFailure failure;
  StackId stack = unknown_stack;
};

/// The tasks of an array that have ended alike.
struct TaskGroup {
  Fate fate;
  std::string signature;  ///< Empty if nothing in them failed.
  std::string cause_kind;
  std::vector<uint32_t> indices;
};

struct Hang {
  bool suspected = false;
  uint64_t duration_us = 0;
  bool in_different_collectives = false;  ///< All ranks are in calls of a framework, but not in the same.
};

struct RankQueue {
  uint32_t rank = 0;
  std::vector<PendingMessage> pending;  ///< Their `world_peer` is a rank of this diagnosis.
  uint64_t omitted = 0;
};

struct RankMessage {
  uint32_t rank = 0;
  PendingMessage message;
  std::string collective;  ///< If it waits for its peer in this call, and for no message.
};

/// Each waits for the rank of the next, and the last for the first.
using WaitCycle = std::vector<RankMessage>;

/// They would match, but for the tag or the communicator.
struct NearMiss {
  RankMessage send;
  RankMessage receive;
};

/// User-level threads with the same state and stack: of one rank as they are read, of all once they are
/// merged.
struct UserThreadClass {
  std::vector<uint32_t> ranks;
  std::string runtime;
  std::string state;
  StackId stack = unknown_stack;
  uint64_t count = 0;
  std::vector<std::string> names;  ///< Of all, or of the first few.
  uint64_t age_us = 0;             ///< How long before the diagnosed moment they were read.
};

struct MemoryPoint {
  uint64_t time_us = 0;
  uint64_t rss_bytes = 0;
};

struct Diagnosis {
  std::string title;  ///< JOB, or JOB.STEP if the job has several.
  JobOutline job;
  std::string step;
  uint64_t elapsed_us = 0;
  bool by_slurm_alone = false;  ///< The verdict is that of `account`, since no recording shows the job's end.
  bool recording_may_come = false;  ///< It has none, but may be profiled and before its first checkpoint.
  std::optional<SlurmAccount> account;

  Verdict verdict = Verdict::completed;       ///< The job's.
  Verdict step_verdict = Verdict::completed;  ///< Of what the rest of this tells.
  bool went_on = false;                       ///< The step's tasks ended well after their failure.
  size_t lone_ranks = 0;
  bool still_running = false;
  /// How the step was ended from outside, if it was: the job's state.
  JobState slurm_state;
  int teardown_signal = 0;
  std::optional<FirstFailure> failure;
  uint64_t outlived_us = 0;  ///< By how much the last rank outlived the first failure.
  std::optional<LateCrash> late_crash;
  std::optional<Cause> cause;
  StackId cause_stack = unknown_stack;  ///< Its own frame is the place of the cause.
  std::string sequel;                   ///< The message of what ended a script after the first failure.
  std::string last_line;                ///< Of a failure without a cause, on its standard error.
  std::string output_file;
  uint64_t output_line = 0;  ///< Where that has the cause; 0 if unknown.
  std::optional<Hang> hang;
  HangAction hang_action = HangAction::none;
  bool is_fresh = true;    ///< Of a running step: all its recorded nodes have just answered.
  bool is_idle = false;    ///< All its ranks are.
  bool is_server = false;  ///< Then they wait for connections.
  std::string silent_nodes;

  Names names;
  std::vector<Stack> stacks{Stack()};
  std::vector<RankPosition> culprits;
  bool progressing = false;            ///< Some rank has just made progress.
  std::optional<RankPosition> worker;  ///< One that shows why there is no hang.
  std::shared_ptr<const WaitChain>
      chain;  ///< The first culprit's, or else a deadlock in a step that still makes progress.
  std::vector<RankClass> classes;  ///< The odd ones first.
  std::vector<RankQueue> queues;   ///< Of the ranks that have pending messages.
  std::vector<WaitCycle> wait_cycles;
  std::vector<NearMiss> near_misses;
  std::vector<RankMessage> abandoned;         ///< Their peers have called MPI_Finalize.
  std::vector<Mismatch> mismatches;           ///< The earliest first.
  std::optional<size_t> hang_mismatch;        ///< The one that the hang comes from.
  std::vector<UserThreadClass> user_threads;  ///< One for each thread, unless there are too many.
  std::vector<UserThreadClass> user_thread_classes;
  uint64_t ranks_expected = 0;
  uint64_t ranks_recorded = 0;
  std::vector<MemoryPoint> memory;  ///< Of the first culprit, if memory ran out.
  uint64_t memory_limit_bytes = 0;
  std::vector<TaskGroup> task_groups;  ///< If an array was named.
  std::vector<std::string> notes;

  std::vector<std::string> headline;  ///< What happened and to whom, in printable lines.
  size_t cause_line = 0;              ///< Among those, the one on the culprit.
  std::string why;                    ///< The same, without what the first line of a report has.
  std::string next_step;              ///< Printable too.

  const Function& function_at(uint32_t location) const { return names.function_at(location); }
};

}  // namespace jobwake
