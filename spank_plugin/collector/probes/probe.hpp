// A probe gathers one kind of evidence. It says what wakes it by the hooks that it overrides, and the
// collector calls each hook on all probes in the order of all_probes.cpp.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "config/settings.hpp"
#include "lib/sys/file.hpp"
#include "spank_plugin/board/shared_board.hpp"
#include "spank_plugin/collector/probes/hangs/announcer.hpp"
#include "spank_plugin/collector/track/own_cost.hpp"
#include "spank_plugin/collector/track/process_table.hpp"
#include "spank_plugin/collector/track/sample.hpp"

namespace jobwake {

/// At which threads a round looks.
enum class Looks { those_due, all };

/// What a probe may ask of the collector, once that has started.
class Scheduler {
 public:
  virtual void run_round(Looks looks) = 0;
  /// Waits for a probe's own work, and samples meanwhile. `ends_by` waits until the given time at most.
  virtual void sample_while_waiting(Instant deadline, const std::function<bool(Instant)>& ends_by) = 0;
  virtual Instant last_round() const = 0;
  /// One for each worker. They are idle while a hook runs.
  virtual std::span<Unwinder> unwinders() = 0;

  /// Has /proc surveyed after this round, or the next, and before that round's write.
  virtual void survey_soon() = 0;
  /// Brings the spool up to date now.
  virtual void save(Instant now) = 0;
  /// Has the spool brought up to date after this round, or the next.
  virtual void write_soon() = 0;
  /// Has the next write copied to the store.
  virtual void checkpoint_soon() = 0;
  virtual fs::path spool_file() const = 0;
  virtual bool is_write_due(Instant now) const = 0;
  /// For a collector that is about to give up. Throws if neither the spool nor the store takes it.
  virtual void write_last() = 0;

 protected:
  ~Scheduler() = default;
};

/// What all probes share. All of it outlives them.
struct ProbeContext {
  const Settings& settings;
  const fs::path& store;
  const std::optional<SharedBoard>& board;  ///< Empty for a step without the rank library.
  ProcessTable& table;
  Recorder& recorder;
  OwnCost& own_cost;
  Scheduler& scheduler;
  const Assignment& assignment;
  Announcer& announcer;
};

/// Why the bell has rung, as far as the earlier probes have found.
struct BellCall {
  bool asks_for_looks = false;     ///< `jobwake diagnose` waits for fresh evidence.
  bool has_fatal_failure = false;  ///< A process has crashed, or takes an MPI program with it.
};

class Probe {
 public:
  Probe() = default;
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  virtual ~Probe() = default;

  /// The spool has its first snapshot, and the ranks are about to be let go.
  virtual void on_start(Source /*source*/) {}

  // A time.

  /// When to be woken at the latest, even if no round is due.
  virtual Instant next_alarm() const { return Instant::max(); }
  /// Whenever the collector wakes, for whatever reason. True if a round must run at once.
  virtual bool on_wake(Instant /*now*/) { return false; }
  /// True if it reads posts on the board, which wake no one. Rounds then stay frequent.
  virtual bool polls_board() const { return false; }
  /// In each round, before the table learns what has happened since the last.
  virtual void before_drain() {}
  /// The table knows it now, and still has the processes that have just ended.
  virtual void after_drain() {}
  /// The round's samples are in the recording. Their stacks are valid only during the call.
  virtual void on_samples(std::span<const Sample> /*samples*/) {}
  /// So is a look at this thread. Neither hook sees a program that the site's policy leaves alone.
  virtual void on_look(const LiveThread& /*thread*/, const LookedAt& /*found*/) {}
  /// The table has been compared with /proc.
  virtual void after_survey() {}
  /// After a scheduled round, and before the write that may follow it.
  virtual void between_rounds(Instant /*now*/) {}

  // The bell. If any probe has gathered something, a round looks at all threads and a survey follows. Then
  // all probes record, the spool is written, and all answer, the last probe first.

  /// True if someone waits for it.
  virtual bool gather() { return false; }
  virtual void record_gathered(BellCall& /*call*/) {}
  virtual void answer() {}

  // A new module.

  /// Before the next write. A program that the site's policy leaves alone is not among them.
  virtual void on_module(const std::shared_ptr<CodeModule>& /*module*/) {}
  /// Before each write: records what its own threads have found, after waiting for them until the deadline.
  virtual void record_results(Instant /*deadline*/) {}

  // The end.

  /// The tasks have exited and a round has looked at all threads. The table still has them.
  virtual void on_tasks_ended() {}
  /// The table has closed all records, and the last snapshot comes next.
  virtual void on_end() {}
};

}  // namespace jobwake
