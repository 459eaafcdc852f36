// The job's living processes and threads. A sample source tells it of each change; the survey makes up
// for changes that the source missed.
#pragma once

#include <memory>
#include <unordered_map>

#include "spank_plugin/collector/track/deaths.hpp"
#include "spank_plugin/collector/track/family_clocks.hpp"
#include "spank_plugin/collector/track/footprint.hpp"
#include "spank_plugin/collector/track/join_trust.hpp"
#include "spank_plugin/collector/track/outer_end.hpp"
#include "spank_plugin/collector/track/thread_watch.hpp"
#include "spank_plugin/collector/unwind/excerpt_orders.hpp"
#include "spank_plugin/collector/unwind/jit_code.hpp"
#include "spank_plugin/collector/unwind/perf_map.hpp"

namespace jobwake {

struct LiveProcess : std::enable_shared_from_this<LiveProcess> {
  pid_t pid = 0;
  uint32_t id = 0;
  std::weak_ptr<LiveProcess> parent;
  std::string name;  ///< By which its program was started; a script's, and not its interpreter's.
  uint32_t latest_child = 0;
  std::string latest_child_name;  ///< Empty until that has started a program.
  /// Shared with its forks and with samples yet to be unwound, so it is copied before a change.
  std::shared_ptr<AddressSpace> space = std::make_shared<AddressSpace>();
  JitCode jit_code;
  Instant program_started;
  std::shared_ptr<PerfMap> perf_map;  ///< Null until it is sampled in code without a file.
  uint32_t exec_count = 0;
  size_t thread_count = 0;
  Instant seen_alive;  ///< The latest look or sample that found one of its threads so.
  std::optional<Instant> vanished;
  Instant latest_thread_death;
  bool program_unnamed = false;  ///< Between an exec and its first mapping.
  bool mappings_in_doubt = false;
  std::vector<AddressRange> anonymous_code;  ///< At the last reading of its mappings, in ascending order.
  uint64_t unexplained_samples = 0;          ///< Those that were neither there nor in a known file.
  std::optional<bool> has_own_pids;          ///< Empty until it is needed, as is the next.
  mutable std::optional<bool> is_left_alone;
  std::optional<uint32_t> rank_read_at_exec;
  bool is_launched_rank = false;  ///< And no descendant of one.
  Duration cpu_before{};          ///< What a task had used before its exec.
  Duration cpu_clock{};           ///< Without that.
  std::optional<Instant> cpu_clock_read;
  Footprint memory;
  uint64_t code_kib = 0;
  std::array<Instant, 2> inspected{Instant::min(), Instant::min()};  ///< See `Inspections`.
};

struct LiveThread {
  pid_t tid;
  std::shared_ptr<LiveProcess> process;
  ThreadLog& log;
  ThreadWatch watch;
  ExcerptOrder excerpt_order;
  bool unreported = false;  ///< The survey found it, and the source may yet tell of its start.
  std::optional<Instant> ended;
  bool exit_reported = false;  ///< By the source, and not only found by a look.
  bool gets_excerpts = false;  ///< Some have come. None do if the launcher is in a pid namespace.
  JoinTrust join_trust;
  OuterEnd outer_end;
  Instant joins_until;
  Instant python_until;
  Instant last_sample;
};

class ProcessTable {
 public:
  ProcessTable(Recorder& recorder, std::vector<std::string> left_alone)
      : recorder_(recorder), left_alone_(std::move(left_alone)) {}

  /// Announces a task that has yet to exec. It is recorded from its exec on.
  void expect_task(const Task& task);

  void on_fork(pid_t parent_thread, pid_t process, pid_t thread, Instant time);
  void on_exec(pid_t process, std::string name, Instant time);
  void on_rename(pid_t thread, std::string name);
  void on_mapping(pid_t thread, const MappedFile& mapped);
  void on_exit(pid_t thread, Instant time);
  /// For a thread that a look has found gone, though no source has told of its exit.
  void on_found_gone(LiveThread& thread);
  /// Some of the above may have gone unreported.
  void on_lost_events();

  /// Takes in a thread or process found in /proc, unless it is known.
  void adopt_thread(const std::shared_ptr<LiveProcess>& process, pid_t thread);
  void adopt_child(LiveProcess& parent, pid_t child);
  /// For a sample's thread, whose start may have been lost. Null if it cannot be found any more.
  LiveThread* find_or_adopt(pid_t process, pid_t thread);
  /// Takes in the tasks whose exec went unreported.
  void adopt_started_tasks();
  /// Adds what the process has compiled since the last call. False if that is nothing.
  bool add_jit_code(LiveProcess& process);
  /// False if they cannot be read.
  bool reread_mappings(LiveProcess& process);
  std::shared_ptr<AddressSpace> resolve(const LiveProcess& process, const std::vector<MappedFile>& mappings);
  /// Records that a program is not profiled because the kernel closes it to its user, and is false for any
  /// other. Takes the text of its `status`.
  bool note_if_closed(std::string_view status);

  /// Takes a reading of the process's CPU clock, which has what no source sees: the last moments of threads.
  void note_cpu_clock(LiveProcess& process, Duration time);

  /// Whether its stacks are not to be read: it only runs a container, or the site's policy forbids it, which
  /// is then noted.
  bool is_left_alone(const LiveProcess& process) const;

  /// Null unless the thread belongs to the job.
  LiveThread* find(pid_t thread) const;
  /// By an id from the memory of a process, which may have a pid namespace of its own.
  LiveThread* find_as_known_to(LiveProcess& process, pid_t thread) const;
  bool expects(pid_t task) const { return expected_.contains(task); }
  bool expects_any() const { return !expected_.empty(); }
  const std::vector<std::unique_ptr<LiveThread>>& threads() const { return threads_; }

  /// Closes the records of the threads that ended by this time, and forgets them.
  void retire_ended(Instant by);
  Deaths& deaths() { return deaths_; }
  Footprints& footprints() { return footprints_; }
  FamilyClocks& family_clocks() { return family_clocks_; }
  OrderBook& order_book() { return order_book_; }
  ModuleCache& modules() { return modules_; }

 private:
  struct ExpectedTask {
    uint32_t id;
    SchedulerTimes baseline;
    std::string launcher;  ///< Its program before the exec, if that can be read.
    std::string launcher_name;
  };

  std::shared_ptr<LiveProcess> add_process(pid_t pid, Process record);
  std::shared_ptr<LiveProcess> add_child(LiveProcess& parent, pid_t pid);
  LiveThread& add_thread(std::shared_ptr<LiveProcess> process, pid_t tid, std::string name, Instant start,
                         SchedulerTimes baseline = {});
  void add_found_thread(const std::shared_ptr<LiveProcess>& process, pid_t thread, SchedulerTimes baseline);
  LiveThread* survivor_of_exec(pid_t process, Instant time);
  void set_program(LiveProcess& process, const std::string& program);
  void name_program(LiveProcess& process, const std::string& name);
  bool is_in_exec(const LiveThread& thread) const;
  void retire(LiveThread& thread);

  Recorder& recorder_;
  std::vector<std::string> left_alone_;
  ModuleCache modules_;
  OrderBook order_book_;
  Deaths deaths_;
  FamilyClocks family_clocks_;
  Footprints footprints_;
  std::unordered_map<pid_t, ExpectedTask> expected_;
  std::vector<std::unique_ptr<LiveThread>> threads_;
  std::unordered_map<pid_t, LiveThread*> by_tid_;
};

}  // namespace jobwake
