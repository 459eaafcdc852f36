// Looks at one thread through /proc now and then, to learn its times and where it blocks.
#pragma once

#include "spank_plugin/collector/python/python_thread.hpp"
#include "spank_plugin/collector/record/recorder.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"
#include "spank_plugin/collector/track/unseen_sleeps.hpp"

namespace jobwake {

/// What a look has found, with the blocked time since the look before.
struct LookedAt {
  struct Blocked {
    uint32_t path = 0;
    uint64_t time_us = 0;
    std::string_view name;
    CallArguments arguments{};
    bool is_new = false;  ///< The thread has run since the look before.
  };

  std::optional<Blocked> wait;
  uint32_t earlier_path = 0;  ///< Where the look before found it blocked.
  uint64_t earlier_us = 0;
  uint64_t write_calls = 0;
};

class ThreadWatch {
 public:
  ThreadWatch(pid_t process, pid_t thread, Instant start, SchedulerTimes baseline);

  Instant last_look() const { return looked_; }
  Instant next_look() const { return looked_ + interval_; }
  Duration interval() const { return interval_; }

  /// Reads /proc and unwinds. Touches nothing shared, so different threads can be looked at in parallel.
  void look(const AddressSpace& space, Unwinder& unwinder);
  /// Records the last look; the address space must still exist. False if the thread was gone.
  bool record_look(Recorder& recorder, ThreadLog& log);
  /// After that, and valid until the next look.
  LookedAt last_findings() const;

  void note_sample(Instant time, Duration period, uint64_t sp, bool has_stack);
  /// When it was first seen to be on its way out, if it has not been seen alive since.
  std::optional<Instant> dying_since() const { return dying_since_; }
  /// The last look found it blocked, or mostly on a CPU.
  bool is_occupied() const { return glance_.state != ThreadState::preempted; }
  bool is_stopped() const { return glance_.state == ThreadState::stopped; }
  /// Between the last two looks.
  Duration lately_wanted_cpu() const { return (glance_.ran_us + glance_.waited_us) * 1us; }
  /// Its stack pointer at the latest sample or wait.
  uint64_t last_sp() const { return last_sp_; }
  /// Without perf, a thread's exit has no record. It may say that it is about to exit, with its CPU clock;
  /// and the launcher says when it has seen a task's exit.
  void note_leaving(Instant time, std::optional<Duration> cpu_clock);
  /// For a thread that the last look found gone: the time of such a word, if it came after the look before.
  std::optional<Instant> take_stated_end();
  Instant last_seen() const { return split_.last_time(); }
  void record_end(Instant time, Recorder& recorder, ThreadLog& log);

  void allow_unwinding(bool allowed) { may_unwind_ = allowed; }
  /// Has the next look unwind even if the thread has not moved.
  void doubt_path() { path_in_doubt_ = true; }

  PythonThread& python() { return python_; }

  /// Whether it has run since this was last asked.
  bool take_has_run() { return std::exchange(has_run_, false); }

  /// A thread that calls exec takes the id of its process.
  void follow_exec() { files_ = Files(process_, thread_ = process_); }

 private:
  struct Files {
    Files(pid_t process, pid_t thread)
        : schedstat(process, thread, "schedstat"),
          syscall(process, thread, "syscall"),
          io(process, thread, "io"),
          stat(process, thread, "stat") {}
    ProcFile schedstat;
    ProcFile syscall;
    ProcFile io;
    ProcFile stat;
  };
  enum class State { gone, runnable, blocked, still_blocked };

  std::optional<SchedulerTimes> read_times();
  State read_state(const SchedulerTimes& times, const AddressSpace& space, Unwinder& unwinder);
  char read_state_letter() const;
  bool slept_lately();
  void name_wait(const BlockedAt& at);
  void learn_details_of_wait();
  void read_bytes();
  void record_bytes(Thread& thread) const;
  void look_for_death(Instant now);
  void record_unseen_faults(Recorder& recorder, ThreadLog& log, Instant end, Duration length) const;
  void record_place(Recorder& recorder, ThreadLog& log);

  pid_t process_;
  pid_t thread_;
  Files files_;
  TimeSplit split_;
  PythonThread python_;
  Instant steady_since_;
  Instant woke_;
  Duration interval_{};
  bool has_run_ = true;
  UnseenSleeps unseen_sleeps_;
  uint64_t last_sp_ = 0;
  Duration sampled_since_look_{};
  Duration final_cpu_time_{};
  std::optional<std::pair<Instant, std::optional<Duration>>> leaving_;
  std::optional<Instant> dying_since_;
  bool path_in_doubt_ = false;
  bool may_unwind_ = true;
  uint32_t blocked_path_ = incomplete_root;
  uint32_t earlier_path_ = incomplete_root;

  // The last look.
  Instant looked_;
  State state_ = State::runnable;
  bool changed_ = false;
  bool denied_ = false;
  bool dying_ = false;
  TimeSplit::Credit credit_;
  CallPath path_;
  std::string wait_;
  Channel channel_ = Channel::file;  ///< Of the wait, if it reads or writes.
  BlockedAt blocked_at_;
  bool details_known_ = false;
  Glance glance_;
  std::string object_;
  uint64_t read_bytes_ = 0;
  uint64_t written_bytes_ = 0;
  uint64_t write_calls_ = 0;
  uint64_t write_calls_before_ = 0;
  uint64_t stored_read_bytes_ = 0;
  uint64_t stored_written_bytes_ = 0;
};

}  // namespace jobwake
