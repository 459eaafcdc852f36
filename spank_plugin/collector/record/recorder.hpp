// Adds up what the collector learns, and gives it out as a recording: whole, or only what has changed.
#pragma once

#include <map>
#include <set>

#include "lib/frames/channels.hpp"
#include "lib/sys/clock.hpp"
#include "spank_plugin/collector/record/cost_log.hpp"
#include "spank_plugin/collector/record/gpu_log.hpp"
#include "spank_plugin/collector/record/parallel_regions.hpp"
#include "spank_plugin/collector/record/rank_timeline.hpp"
#include "spank_plugin/collector/record/runtime_log.hpp"
#include "spank_plugin/collector/record/thread_log.hpp"

namespace jobwake {

/// A sample, or a part of a wait, in a process's own code.
struct Work {
  Instant time;
  uint32_t path = 0;
  uint64_t length_us = 0;
};

class Recorder {
 public:
  Recorder(Step step, Instant origin, uint32_t max_paths);

  const Step& step() const { return *head_.step; }
  const std::vector<Task>& tasks() const { return head_.tasks; }
  const std::vector<TaskExit>& exits() const { return head_.exits; }
  const std::vector<Hold>& holds() const { return head_.holds; }
  Progress& progress() { return *head_.progress; }
  const Progress& progress() const { return *head_.progress; }
  Instant origin() const { return origin_; }
  uint64_t offset_us(Instant time) const { return to_us(time - origin_); }

  void add_task(Task task) { change_head().tasks.push_back(std::move(task)); }
  /// Null if there is no such task.
  Task* change_task(uint32_t id);
  void set_task_dying(uint32_t task, Instant began);
  void note_module(const Module& module) { paths_.note_module(module); }
  void name_function(const Frame& frame, const std::string& name) { paths_.name_function(frame, name); }
  void add_exit(TaskExit exit) { change_head().exits.push_back(std::move(exit)); }
  /// Repeats are dropped.
  void add_problem(const std::string& problem, bool printed = false);
  /// It replaces an earlier one of its rank.
  void add_hold(Hold hold);

  /// Gives it its path. Only a few of each rank are kept.
  void add_failure(Failure failure, const CallPath& path);
  /// Null if none of that process is kept.
  Failure* change_failure(uint32_t process);
  void add_singleton(Singleton singleton) { change_head().singletons.push_back(singleton); }

  /// Gives the process its id.
  uint32_t add_process(Process process);
  /// It has ended, or runs another program.
  void end_program(uint32_t process) { regions_.forget(process); }
  /// False once it has been added to another of its program.
  bool has_process(uint32_t id) const { return processes_.contains(id); }
  const Process& process(uint32_t id) const { return processes_.at(id); }
  Process& change_process(uint32_t id);
  void set_launched_rank(uint32_t process, uint32_t rank, uint32_t rank_count);
  /// Where a launcher has named ranks, it is none itself, and nor is the script around it.
  bool is_of_a_rank(uint32_t id) const { return !head_.progress->has_launched_ranks || process(id).launched; }
  void set_task_offset(uint32_t offset) { change_head().step->task_offset = offset; }

  /// Gives the thread its id. The log stays in place until its record says that it has ended.
  ThreadLog& add_thread(Thread thread);

  /// `channel` is that of the call which the thread was in, if it read or wrote. Gives the path's id.
  uint32_t add_sample(ThreadLog& thread, const CallPath& path, Instant time, const MarkOfCallers& mark_of,
                      Channel channel = Channel::file);
  /// One that has no stack, and so tells nothing of where the thread stands.
  void add_bare_sample(ThreadLog& thread, const CallPath& path, Instant time);
  void add_glance(ThreadLog& thread, const Glance& glance) {
    thread.standstill().on_look(paths_, glance, progress().sample_period_ns / 1000);
  }
  uint32_t blocked_path(const ThreadLog& thread, const CallPath& path, std::string_view wait) {
    return regions_.place(paths_, thread.record().process, path, paths_.intern(path, wait));
  }
  void add_blocked(ThreadLog& thread, uint32_t path, Instant end, Duration length);
  void sight(ThreadLog& thread, uint32_t path, Instant time) { thread.sight(path, offset_us(time)); }
  /// Replaces the thread's totals, as of `time`.
  void set_times(ThreadLog& thread, const ThreadTimes& times, Instant time);
  void note_rss(uint32_t rank, Instant time, uint64_t rss_kib) {
    timelines_[rank].note_rss(offset_us(time), rss_kib);
  }

  /// A probe takes the work of a process from here. It is kept only for those that have an entry.
  std::map<uint32_t, std::vector<Work>>& recent_work() { return recent_work_; }

  RuntimeLog& runtimes() { return runtimes_; }
  CostLog& costs() { return costs_; }
  const PathTable& paths() const { return paths_; }
  uint32_t add_path(const CallPath& path) { return paths_.intern(path); }

  GpuLog& gpu() { return gpu_; }
  uint32_t launch_path(uint32_t process, const CallPath& path) {
    return regions_.place(paths_, process, path, paths_.intern(path));
  }

  /// While memory is short, only a few more paths are taken, and those of failures.
  void set_memory_short(bool is_short) { paths_.set_memory_short(is_short); }

  /// A journal cannot take a record back.
  bool needs_snapshot() const { return timelines_dropped_; }
  Recording take(Extent extent);

 private:
  Recording& change_head() {
    head_changed_ = true;
    return head_;
  }
  void fold_ended_threads();
  void note_work(const ThreadLog& thread, const Work& work);
  uint32_t count_sample(ThreadLog& thread, const CallPath& path, Instant time, Channel channel);
  void add_to_timeline(const ThreadLog& thread, Activity activity, uint32_t path, Instant end,
                       uint64_t length_us);

  Instant origin_;
  Recording head_;
  bool head_changed_ = true;
  bool timelines_dropped_ = false;
  PathTable paths_;
  ParallelRegions regions_;
  GpuLog gpu_;
  RuntimeLog runtimes_;
  CostLog costs_;
  std::map<uint32_t, std::vector<Work>> recent_work_;
  std::map<uint32_t, Process> processes_;
  std::set<uint32_t> changed_processes_;
  std::map<uint32_t, ThreadLog> threads_;
  std::map<uint32_t, RankTimeline> timelines_;
  uint32_t last_process_id_ = 0;
  uint32_t last_thread_id_ = 0;
};

}  // namespace jobwake
