#include "spank_plugin/launch/supervisor.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>

#include "lib/sys/cpus.hpp"
#include "lib/sys/error.hpp"
#include "lib/sys/file.hpp"
#include "lib/sys/installation.hpp"
#include "spank_plugin/launch/forwarded_events.hpp"
#include "spank_plugin/launch/perf_events.hpp"

namespace jobwake {
namespace {

/// Slurm repeats its SIGKILL until the step is gone, and one of those can catch a helper.
constexpr int attempts_against_sigkill = 6;

Instant after(uint32_t seconds) { return Clock::now() + std::chrono::seconds(seconds); }

/// Waits for the helper's next word, and throws unless that is good news.
void await(Helper& helper, std::string_view role, Instant deadline) {
  const auto received = helper.channel().receive(deadline);
  if (received && received->message.problems.empty()) return;
  if (received) fail("{}", received->message.problems.front().text);
  if (helper.channel().peer_gone()) throw HelperDied(fmt::format("the {} crashed or was killed", role));
  fail("the {} did not answer in time", role);
}

void tell(Helper& helper, std::string_view role, const Message& message, Instant deadline,
          std::span<const Fd> fds = {}) {
  if (helper.channel().send(message, deadline, fds)) return;
  await(helper, role, Clock::now());
  fail("the {} does not listen", role);
}

}  // namespace

Supervisor::Supervisor(Assignment assignment, const Options& options, Identity identity, Complain complain)
    : assignment_(std::move(assignment)), identity_(std::move(identity)), complain_(std::move(complain)) {
  assignment_.step.holds_ranks = options.holds();
  try {
    if (options.inject) assignment_.board = injection_.emplace(assignment_, options, identity_).board_id();
  } catch (const std::exception& error) {
    injection_failure_ = error.what();
  }
  const Step& step = assignment_.step;
  const bool is_watched = assignment_.settings.on_hang != OnHang::off && step.node_index == 0 &&
                          step.id != "interactive" && !assignment_.is_at_terminal;
  if (!is_watched) assignment_.settings.on_hang = OnHang::off;
  try {
    if (is_watched) locker_.emplace();
    collector_.emplace(Installation::of_this_code().collector(), "collect", assignment_.settings.spool_path,
                       identity_);
    if (injection_) injection_->set_collector(collector_->pid());
    tell(*collector_, "collector", {.assignment = assignment_}, Clock::now());
  } catch (const std::exception& error) {
    // Slurm does not yet pass messages on to the user; `start` speaks.
    collector_.reset();
    injection_.reset();
    start_failure_ = error.what();
  }
}

void Supervisor::note_problem(const std::string& problem) {
  problems_.push_back({problem, problems_.empty() && complain_(problem)});
}

Variables Supervisor::prepare_task(char* const* command, const Environment& environment) const {
  // For Yama. It lasts through the exec, so it also serves programs that the library does not reach.
  if (collector_) ::prctl(PR_SET_PTRACER, collector_->pid());
  return injection_ && injection_->reaches_task(command, environment) ? injection_->variables(environment)
                                                                      : without_injection(environment);
}

void Supervisor::add_task(uint32_t id, pid_t pid) {
  if (tasks_.empty())
    oom_count_ = OomCount(read_if_there(fmt::format("/proc/{}/cgroup", pid)), "/sys/fs/cgroup");
  tasks_.push_back({id, static_cast<uint32_t>(pid), allowed_cpus(pid)});
}

bool Supervisor::send_forwarded_events(std::span<const uint32_t> cpus, const PerfEvents& events,
                                       const std::optional<ExcerptMaps>& excerpts, Instant deadline) {
  if (cpus.size() <= assignment_.settings.max_inherited_events) return false;
  const std::optional<ForwardedEvents> opened = open_forwarded_events(tasks_, cpus, events, excerpts);
  if (!opened) return false;
  tell(*collector_, "collector", {.has_forwarding_map = true}, deadline, {&opened->map, 1});
  send_events_of_cpus(cpus, opened->receivers, deadline);
  for (size_t i = 0; i < tasks_.size(); ++i)
    tell(*collector_, "collector", {.counted_task = tasks_[i].id}, deadline, {&opened->samplers[i], 1});
  return true;
}

void Supervisor::send_events_of_cpus(std::span<const uint32_t> cpus, std::span<const Fd> events,
                                     Instant deadline) {
  for (size_t first = 0; first < cpus.size(); first += max_fds_per_message) {
    const auto batch = cpus.subspan(first, std::min(cpus.size() - first, max_fds_per_message));
    tell(*collector_, "collector", {.event_cpus = {batch.begin(), batch.end()}}, deadline,
         events.subspan(first, batch.size()));
  }
}

void Supervisor::send_inherited_events(PerfEvents& events, const std::optional<ExcerptMaps>& excerpts,
                                       Instant deadline) {
  const auto plan = plan_event_cpus(tasks_, assignment_.settings.max_events);
  const Fd excerpter = excerpts ? load_excerpter(*excerpts) : Fd();
  for (size_t i = 0; i < tasks_.size(); ++i) {
    // A few at a time, since all of them could pass the limit of open files.
    for (std::span cpus(plan[i]); !cpus.empty();) {
      const auto batch = cpus.first(std::min(cpus.size(), max_fds_per_message));
      std::vector<Fd> fds;
      for (const uint32_t cpu : batch) {
        fds.push_back(events.open(static_cast<pid_t>(tasks_[i].pid), cpu));
        if (excerpter) bpf::attach(excerpter, fds.back());
      }
      send_events_of_cpus(batch, fds, deadline);
      cpus = cpus.subspan(batch.size());
    }
    const Fd counter = events.open_counter(static_cast<pid_t>(tasks_[i].pid));
    tell(*collector_, "collector", {.counted_task = tasks_[i].id}, deadline, {&counter, 1});
  }
}

Sampling Supervisor::send_events(Instant deadline) {
  PerfEvents events(assignment_.settings);
  const std::vector<uint32_t> cpus = cpus_of(tasks_);
  const std::optional<ExcerptMaps> excerpts =
      assignment_.settings.takes_excerpts ? open_excerpt_maps(cpus) : std::nullopt;
  if (!send_forwarded_events(cpus, events, excerpts, deadline))
    send_inherited_events(events, excerpts, deadline);
  if (excerpts) {
    tell(*collector_, "collector", {.has_excerpt_orders = true}, deadline, {&excerpts->orders, 1});
    tell(*collector_, "collector", {.has_excerpt_writers = true}, deadline, {&excerpts->writer_map, 1});
    send_events_of_cpus(cpus, excerpts->writers, deadline);
  }
  return events.sampling();
}

Sampling Supervisor::choose_source(Instant deadline) {
  const Source wanted = assignment_.settings.source;
  try {
    if (wanted != Source::signal) return send_events(deadline);
  } catch (const PerfRefused& refusal) {
    if (wanted == Source::perf) throw;
    if (!injection_) fail("{}, and the signal source needs the rank library", refusal.what());
  }
  if (!injection_)
    fail("the signal source needs the rank library: {}",
         injection_failure_.empty() ? "inject=off" : injection_failure_);
  return {.period_ns = period_ns(assignment_.settings), .source = Source::signal};
}

void Supervisor::start() {
  // By now slurmstepd's own standard error is that of the tasks.
  if (const std::optional<ErrorFile> file = own_error_file()) {
    assignment_.output_file = file->path;
    assignment_.output_start_bytes = file->size_bytes;
  }
  try {
    if (!collector_) fail("{}", start_failure_);
    const Instant deadline = after(assignment_.settings.start_timeout_seconds);
    if (locker_) {
      locker_->put_standard_error();
      tell(*collector_, "collector", {.has_output_locker = true}, deadline, {&locker_->door(), 1});
    }
    for (const Task& task : tasks_) tell(*collector_, "collector", {.tasks = {task}}, deadline);
    tell(*collector_, "collector", {.start = choose_source(deadline)}, deadline);
    await(*collector_, "collector", deadline);
    started_ = true;
    if (!injection_failure_.empty()) note_problem("profiled without the rank library: " + injection_failure_);
    if (injection_ && !injection_->tracer_obstacle().empty())
      note_problem("GPU work is not traced: " + injection_->tracer_obstacle());
  } catch (const std::exception& error) {
    collector_.reset();
    if (injection_) injection_->turn_off();
    note_problem(fmt::format("not profiled: {}", error.what()));
  }
}

void Supervisor::add_exit(TaskExit exit) {
  exit.time_us = to_us(Clock::now() - Instant(Duration(assignment_.origin_ns)));
  exit.oom_kills = oom_count_.since_start();
  exit.usage = task_usage_.take();
  exits_.push_back(std::move(exit));
  // Only for checkpoints: the publisher is told of all exits.
  if (collector_) collector_->channel().send({.exits = {exits_.back()}}, Clock::now());
}

void Supervisor::stop_collector() {
  try {
    const Instant deadline = after(assignment_.settings.finish_timeout_seconds);
    tell(*collector_, "collector", {.finish = true}, deadline);
    await(*collector_, "collector", deadline);
  } catch (const HelperDied& error) {
    // Under cgroup v2, Slurm's SIGKILL for the tasks reaches the collector too, and that is no fault.
    const bool step_killed = std::ranges::any_of(exits_, [](const TaskExit& exit) {
      return WIFSIGNALED(exit.wait_status) && WTERMSIG(exit.wait_status) == SIGKILL;
    });
    if (!step_killed) note_problem(fmt::format("the profile ends early: {}", error.what()));
  } catch (const std::exception& error) {
    note_problem(fmt::format("the profile ends early: {}", error.what()));
  }
  collector_.reset();
}

void Supervisor::run_publisher() {
  const Instant deadline = after(assignment_.settings.finish_timeout_seconds);
  const Message end{.exits = exits_, .finish = started_, .problems = problems_};
  for (int attempt = 1;; ++attempt) {
    try {
      Helper publisher(Installation::of_this_code().collector(), "publish", "", identity_);
      tell(publisher, "publisher", {.assignment = assignment_}, deadline);
      tell(publisher, "publisher", end, deadline);
      return await(publisher, "publisher", deadline);
    } catch (const HelperDied&) {
      if (attempt == attempts_against_sigkill) throw;
    }
  }
}

bool Supervisor::finish() {
  if (locker_) locker_->empty();
  if (collector_) stop_collector();
  // For the processes that outlive their tasks.
  if (injection_) injection_->turn_off();
  try {
    run_publisher();
    return true;
  } catch (const std::exception& error) {
    note_problem(fmt::format("the profile did not reach the store: {}", error.what()));
    return false;
  }
}

std::string Supervisor::conclude_job() const {
  const bool has_ended_well =
      std::ranges::all_of(exits_, [](const TaskExit& exit) { return exit.wait_status == 0; });
  if (!started_ || (has_ended_well && !assignment_.is_asked_for)) return "";
  const Instant deadline = after(assignment_.settings.finish_timeout_seconds);
  for (int attempt = 0; attempt < attempts_against_sigkill && Clock::now() < deadline; ++attempt) {
    try {
      Helper helper(Installation::of_this_code().collector(), "conclude", "", identity_);
      tell(helper, "helper", {.assignment = assignment_}, deadline);
      if (const auto answer = helper.channel().receive(deadline)) return answer->message.closing_lines;
    } catch (const std::runtime_error&) {
      continue;  // The recording is safe, and the lines are a courtesy.
    }
  }
  return "";
}

}  // namespace jobwake
