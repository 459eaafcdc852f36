// Sees one step on one node through its recording, for the plugin and for `jobwake run` alike.
// Every wait has a deadline, and a fault only ends the recording: the step goes on.
#pragma once

#include <functional>

#include "spank_plugin/launch/excerpt_program.hpp"
#include "spank_plugin/launch/helper.hpp"
#include "spank_plugin/launch/injection.hpp"
#include "spank_plugin/launch/oom_count.hpp"
#include "spank_plugin/launch/output_locker.hpp"
#include "spank_plugin/launch/perf_events.hpp"
#include "spank_plugin/launch/task_usage.hpp"

namespace jobwake {

class Supervisor {
 public:
  /// Takes one line about the first fault, and says whether it went to the user.
  using Complain = std::function<bool(const std::string&)>;

  /// Starts the collector, so that it is up by the time the tasks are.
  Supervisor(Assignment assignment, const Options& options, Identity identity, Complain complain);

  const Step& step() const { return assignment_.step; }
  size_t task_count() const { return tasks_.size(); }
  size_t exit_count() const { return exits_.size(); }

  /// In the task itself, before its exec. Gives the variables to set.
  Variables prepare_task(char* const* command, const Environment& environment) const;

  /// The task must wait before its exec until `start` has returned.
  void add_task(uint32_t id, pid_t pid);
  void start();

  /// Adds the time and the count of OOM kills.
  void add_exit(TaskExit exit);
  void set_task_offset(uint32_t offset) { assignment_.step.task_offset = offset; }
  /// Has the collector write its last, then publishes. False if nothing reached the store.
  bool finish();
  /// After that, for a batch script: the lines with which its output ends.
  std::string conclude_job() const;
  /// However well it ends.
  bool concludes_job() const { return step().id == "batch" && assignment_.is_asked_for; }

 private:
  /// False if the step is too small for them, or they are not to be had.
  bool send_forwarded_events(std::span<const uint32_t> cpus, const PerfEvents& events,
                             const std::optional<ExcerptMaps>& excerpts, Instant deadline);
  void send_inherited_events(PerfEvents& events, const std::optional<ExcerptMaps>& excerpts,
                             Instant deadline);
  void send_events_of_cpus(std::span<const uint32_t> cpus, std::span<const Fd> events, Instant deadline);
  Sampling send_events(Instant deadline);
  Sampling choose_source(Instant deadline);
  void stop_collector();
  void run_publisher();
  void note_problem(const std::string& problem);

  Assignment assignment_;
  Identity identity_;
  Complain complain_;
  std::optional<Helper> collector_;
  std::optional<OutputLocker> locker_;
  std::vector<Task> tasks_;
  std::vector<TaskExit> exits_;
  OomCount oom_count_;
  TaskUsage task_usage_;
  std::optional<Injection> injection_;
  std::string start_failure_;
  std::string injection_failure_;
  bool started_ = false;
  std::vector<Problem> problems_;
};

}  // namespace jobwake
