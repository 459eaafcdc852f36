#include "spank_plugin/collector/serve.hpp"

#include <csignal>
#include "config/store_location.hpp"
#include "lib/sys/error.hpp"
#include "spank_plugin/collector/collector.hpp"
#include "spank_plugin/collector/job_output.hpp"
#include "spank_plugin/collector/kill_reason.hpp"
#include "spank_plugin/collector/probes/hangs/own_command.hpp"
#include "spank_plugin/collector/record/publish.hpp"
#include "spank_plugin/collector/unwind/lost_pages.hpp"

namespace jobwake {
namespace {

Assignment receive_assignment(MessageChannel& launcher) {
  auto first = launcher.receive(Instant::max());
  if (!first || !first->message.assignment) fail("the launcher sent no step");
  return std::move(*first->message.assignment);
}

/// Only the personal store is created with all its parents. Where a site's is missing, it is not mounted.
fs::path prepare_store(const Assignment& assignment) {
  if (!assignment.settings.store_path.empty()) return assignment.settings.store_path;
  fs::path store = personal_store(assignment.xdg_state_home, assignment.home);
  fs::path partial;
  for (const fs::path& component : store.parent_path()) ::mkdir((partial /= component).c_str(), 0700);
  return store;
}

/// A `jobwake run` may have had a store of its own, so Slurm's steps and local runs each see to their own
/// kind.
void recover_earlier_steps(const fs::path& spool, const fs::path& store, const Step& own) {
  try {
    recover(spool, store, &own, Clock::now() + 500ms);
  } catch (const std::runtime_error&) {
    return;  // This step's own recording is safe, and `jobwake recover` will name the cause.
  }
}

void add_events(Collector& collector, const Message& message, std::vector<Fd>& fds) {
  if (fds.size() != (message.counted_task ? 1 : message.event_cpus.size()))
    fail("too many open files for the perf events (see ulimit -n)");
  if (message.counted_task) collector.add_counter(*message.counted_task, std::move(fds.front()));
  for (size_t i = 0; i < message.event_cpus.size(); ++i)
    collector.add_event(message.event_cpus[i], std::move(fds[i]));
}

void collect(Collector& collector, MessageChannel& launcher) {
  bool started = false;
  for (;;) {
    if (started) collector.run_until_readable(launcher.fd());
    auto received = launcher.receive(Instant::max());
    if (!received || received->message.finish) break;
    const Message& message = received->message;
    for (const Task& task : message.tasks) collector.add_task(task);
    for (const TaskExit& exit : message.exits) collector.add_exit(exit);
    if (message.has_output_locker && !received->fds.empty()) {
      collector.set_output_locker(std::move(received->fds.front()));
    } else if (message.has_forwarding_map && !received->fds.empty()) {
      collector.keep_forwarding_map(std::move(received->fds.front()));
    } else if (message.has_excerpt_writers && !received->fds.empty()) {
      collector.keep_excerpt_writers(std::move(received->fds.front()));
    } else if (message.has_excerpt_orders && !received->fds.empty()) {
      collector.set_excerpt_orders(received->fds.front());
    } else {
      add_events(collector, message, received->fds);
    }
    if (message.start) {
      collector.start(*message.start);
      started = true;
      launcher.send({.ready = true}, Instant::max());
    }
  }
  if (started) collector.finish();
}

}  // namespace

void serve_as_collector(MessageChannel& launcher, RingAllowance allowance) {
  read_lost_pages_as_zeros();
  const Assignment assignment = receive_assignment(launcher);
  Collector collector(assignment, prepare_store(assignment), std::move(allowance));
  try {
    collect(collector, launcher);
  } catch (const std::exception& error) {
    leave(launcher, error.what());
  }
  leave(launcher, "");
}

void serve_as_publisher(MessageChannel& launcher) {
  const Assignment assignment = receive_assignment(launcher);
  const auto last = launcher.receive(Instant::max());
  if (!last) fail("the launcher sent no exit statuses");
  const Message& end = last->message;
  const fs::path spool = assignment.settings.spool_path;
  const fs::path store = prepare_store(assignment);
  publish(end.finish ? spool : fs::path(), store,
          {.step = assignment.step, .exits = end.exits, .problems = end.problems}, [&](Recording& whole) {
            whole.slurm_state = ask_why_killed(assignment, whole);
            whole.output = read_job_output(assignment, whole);
          });
  if (end.finish) recover_earlier_steps(spool, store, assignment.step);
  leave(launcher, "");
}

void conclude_job(MessageChannel& launcher) {
  const Assignment assignment = receive_assignment(launcher);
  const fs::path store = prepare_store(assignment);
  const std::string& job = assignment.step.job;
  Child summary(
      jobwake_command(assignment, store,
                      {"summary", job, assignment.is_asked_for ? "--job-end" : "--job-end-if-failed"}),
      variables_of(assignment));
  // It is still within the job's limit, and Slurm would count its death there against the job.
  if (const uint64_t limit_mib = assignment.step.allocated_memory_mib; limit_mib > 0)
    summary.limit_memory(limit_mib << 19);
  const bool has_answered =
      summary.finish(Clock::now() + assignment.settings.finish_timeout_seconds * 600ms) == 0;
  const std::string hint =
      assignment.is_asked_for ? "jobwake: For the report, run: jobwake report " + job : "";
  launcher.send({.done = true, .closing_lines = has_answered ? summary.out() : hint}, Clock::now() + 1s);
  summary.signal(SIGKILL);
  ::_exit(0);
}

void leave(MessageChannel& launcher, const std::string& problem) {
  Message farewell{.done = true};
  if (!problem.empty()) farewell.problems.push_back({problem});
  launcher.send(farewell, Clock::now() + 1s);
  ::_exit(problem.empty() ? 0 : 1);
}

}  // namespace jobwake
