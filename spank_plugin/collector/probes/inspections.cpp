#include "spank_plugin/collector/probes/inspections.hpp"

#include <algorithm>
#include <csignal>

#include "lib/sys/installation.hpp"
#include "spank_plugin/collector/track/own_cost.hpp"
#include "spank_plugin/collector/track/runtime_signs.hpp"
#include "spank_plugin/protocol/sized.hpp"

namespace jobwake {
namespace {

constexpr Duration shortest_stall = 1s;
constexpr Duration longest_pause_in_a_stall = 60s;
constexpr Duration longest_inspection = 5s;
/// Stalls may cost one part in this many of one CPU's time, of which some is given in advance.
constexpr int stall_budget = 1000;
constexpr Duration stall_advance = 400s;

constexpr uint64_t least_inspector_bytes = uint64_t{16} << 20;
constexpr uint64_t most_inspector_bytes = uint64_t{1} << 30;
constexpr size_t max_answer_bytes = size_t{32} << 20;

/// Takes the first off the text.
std::optional<Inspection> next_inspection(std::string_view& answer) try {
  return take_sized<Inspection>(answer, max_answer_bytes);
} catch (const std::exception&) {
  return std::nullopt;
}

}  // namespace

bool Inspections::has(const LiveProcess& process, Subject subject) {
  if (table_.is_left_alone(process)) return false;
  if (subject == threads && !runtimes_) {
    for (const std::string& error : runtimes_.emplace(load_runtime_descriptors()).errors)
      recorder_.add_problem("a runtime descriptor is not used: " + error);
  }
  return std::ranges::any_of(process.space->mappings(), [&](const Mapping& mapping) {
    const CodeModule& module = *mapping.module;
    const auto [entry, is_new] = modules_with_.try_emplace({module.serial(), subject});
    if (!is_new) return entry->second;
    const bool is_program = module.record().path == recorder_.process(process.id).program;
    const auto holds = [&](const RuntimeDescriptor& runtime) {
      return holds_runtime(module, is_program, runtime);
    };
    entry->second =
        subject == queues ? holds_mpi(module, is_program) : std::ranges::any_of(runtimes_->sound, holds);
    return entry->second;
  });
}

void Inspections::start_all(Instant now) {
  for (const Subject subject : {queues, threads}) start(subject, now);
}

void Inspections::start_if_stalled(Instant now) {
  if (now < affordable_ || recorder_.progress().terminated_us != 0) return;
  for (const auto& thread : table_.threads()) {
    const Duration stall = std::as_const(thread->log).standstill().length_us() * 1us;
    if (thread->ended || stall < shortest_stall) continue;
    // Which OS thread of a runtime stands still is chance.
    for (const Subject subject : {queues, threads}) {
      Instant& inspected = thread->process->inspected[subject];
      if (subject == queues && !thread->log.record().main) continue;
      if (inspected > now - std::clamp(stall / 2, shortest_stall, longest_pause_in_a_stall)) continue;
      inspected = now;
      if (has(*thread->process, subject)) start(subject, now);
    }
  }
}

void Inspections::start(Subject subject, Instant now) {
  Run& run = runs_[subject];
  if (run.child) return;
  // If the kernel had to kill it, Slurm would take the step for one that ran out of memory.
  const uint64_t memory_bytes = memory_.bytes_left(4 * most_inspector_bytes) / 4;
  Words words{Installation::of_this_code().inspector(), subject == queues ? "queues" : "threads",
              std::to_string(memory_bytes)};
  std::set<pid_t> seen;
  for (const auto& thread : table_.threads()) {
    LiveProcess& process = *thread->process;
    if (thread->ended || !seen.insert(process.pid).second || !has(process, subject)) continue;
    process.inspected[subject] = std::max(process.inspected[subject], now);
    run.processes.push_back(thread->process);
    words.push_back(std::to_string(process.pid));
  }
  if (run.processes.empty()) return;
  if (memory_bytes < least_inspector_bytes) {
    finish(subject, "the job has too little memory left to read them");
    return;
  }
  try {
    run.child.emplace(std::move(words), Words());
    run.deadline = now + longest_inspection;
  } catch (const std::system_error& error) {
    finish(subject, error.what());
  }
}

bool Inspections::collect(Instant until) {
  bool any = false;
  for (const Subject subject : {queues, threads}) {
    Run& run = runs_[subject];
    if (!run.child) continue;
    while (run.child->out().size() < max_answer_bytes && run.child->read_more(until)) {
    }
    const bool ended = run.child->has_closed_output();
    if (!ended && Clock::now() < run.deadline) continue;
    run.child->signal(SIGKILL);
    run.child->finish(Clock::now() + 20ms);
    const char* reader = subject == queues ? "the MPI library's code for reading them" : "reading them";
    finish(subject, ended ? fmt::format("{} crashed or ran out of memory", reader)
                          : fmt::format("{} took more than {} s", reader, longest_inspection / 1s));
    any = true;
  }
  if (!any) return false;
  const Instant now = Clock::now();
  const Duration cost = children_cpu_time() - paid_for_;
  paid_for_ += cost;
  affordable_ = std::min(std::max(affordable_, now - stall_advance) + cost * stall_budget,
                         now + longest_pause_in_a_stall);
  return true;
}

/// `failure` is for the processes that have no answer.
void Inspections::finish(Subject subject, const std::string& failure) {
  Run& run = runs_[subject];
  std::string_view answer = run.child ? std::string_view(run.child->out()) : "";
  for (const auto& process : std::exchange(run.processes, {})) {
    std::optional<Inspection> found = next_inspection(answer);
    if (!found) found = {monotonic_now_ns(), {.problem = failure}, {.problem = failure}};
    if (found->time_ns != 0) record(subject, *process, std::move(*found));
  }
  run.child.reset();
}

void Inspections::record(Subject subject, LiveProcess& process, Inspection found) {
  const uint64_t time_us = recorder_.offset_us(Instant(Duration(found.time_ns)));
  // A stall is no reason to try again.
  const bool in_vain = subject == queues ? !found.queues.problem.empty()
                                         : !found.threads.problem.empty() && found.threads.groups.empty();
  process.inspected[subject] = in_vain ? Instant::max() : std::min(process.inspected[subject], Clock::now());
  if (subject == queues) {
    found.queues.process = process.id;
    found.queues.time_us = time_us;
    recorder_.runtimes().set(found.queues);
    return;
  }
  found.threads.process = process.id;
  found.threads.time_us = time_us;
  found.stacks.resize(found.threads.groups.size());
  for (size_t i = 0; i < found.stacks.size(); ++i) {
    UserThreadGroup& group = found.threads.groups[i];
    CallPath path{.complete = found.stacks[i].complete};
    for (const uint64_t address : found.stacks[i].addresses)
      path.frames.push_back(frame_at(*process.space, address));
    group.path = path.frames.empty() ? incomplete_root : recorder_.add_path(path);
    if (group.running) group.tid = os_thread_of(process, group.tid, found.stacks[i].saved_sp);
  }
  recorder_.runtimes().set(found.threads);
}

/// Unless the runtime names one of the process's threads, it is the one that was last seen in the same stack.
uint32_t Inspections::os_thread_of(const LiveProcess& process, uint32_t tid, uint64_t saved_sp) const {
  const LiveThread* named = table_.find(static_cast<pid_t>(tid));
  if (named && named->process.get() == &process) return tid;
  std::pair<uint64_t, uint32_t> nearest(uint64_t{1} << 20, 0);
  for (const auto& thread : table_.threads()) {
    const uint64_t sp = thread->watch.last_sp();
    if (thread->process.get() == &process && sp != 0)
      nearest = std::min(nearest, {std::max(sp, saved_sp) - std::min(sp, saved_sp), thread->tid});
  }
  return nearest.second;
}

}  // namespace jobwake
