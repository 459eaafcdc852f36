#include "spank_plugin/collector/track/process_table.hpp"

#include <fmt/format.h>
#include "config/policy.hpp"
#include "lib/frames/container_runtimes.hpp"
#include "lib/sys/text.hpp"
#include "lib/sys/thread_ids.hpp"
#include "spank_plugin/collector/unwind/remote_memory.hpp"

namespace jobwake {
namespace {

std::optional<SchedulerTimes> scheduler_times(pid_t process, pid_t thread) {
  return parse_schedstat(ProcFile(process, thread, "schedstat").read().value_or(""));
}

/// Tools for huge pages move a program's code to anonymous memory at the same address.
bool holds_copy_of(pid_t process, uint64_t address, const Mapping& before) {
  constexpr size_t compared_bytes = 256;
  if (!before.module->file()) return false;
  const std::span<const uint8_t> code = before.module->file()->code_at(address - before.bias);
  const std::string_view start(reinterpret_cast<const char*>(code.data()),
                               std::min(code.size(), compared_bytes));
  return !start.empty() && RemoteMemory(process).bytes(address, start.size()) == start;
}

}  // namespace

LiveThread* ProcessTable::find(pid_t thread) const {
  const auto found = by_tid_.find(thread);
  return found == by_tid_.end() ? nullptr : found->second;
}

LiveThread* ProcessTable::find_as_known_to(LiveProcess& process, pid_t thread) const {
  if (thread <= 0) return nullptr;
  if (!process.has_own_pids) process.has_own_pids = inner_id_of(process.pid) != process.pid;
  return find(*process.has_own_pids ? outer_id_of(process.pid, thread) : thread);
}

std::shared_ptr<LiveProcess> ProcessTable::add_process(pid_t pid, Process record) {
  record.pid = pid;
  const uint32_t id = recorder_.add_process(record);
  if (record.parent == 0) family_clocks_.set_process(record.task, id);
  auto process = std::make_shared<LiveProcess>();
  process->pid = pid;
  process->id = id;
  return process;
}

std::shared_ptr<LiveProcess> ProcessTable::add_child(LiveProcess& parent, pid_t pid) {
  const Process& from = recorder_.process(parent.id);
  auto child = add_process(pid, {.parent = from.id,
                                 .task = from.task,
                                 .rank = from.rank,
                                 .program = from.program,
                                 .launched = from.launched});
  child->space = parent.space;
  child->jit_code = parent.jit_code;
  child->parent = parent.weak_from_this();
  child->name = parent.name;
  parent.latest_child = child->id;
  parent.latest_child_name.clear();
  deaths_.forget_those_of(from.task);
  return child;
}

LiveThread& ProcessTable::add_thread(std::shared_ptr<LiveProcess> process, pid_t tid, std::string name,
                                     Instant start, SchedulerTimes baseline) {
  const pid_t pid = process->pid;
  process->cpu_before += baseline.running;
  if (process->thread_count++ == 0) process->program_started = start;
  ThreadLog& log = recorder_.add_thread({.process = process->id,
                                         .tid = static_cast<uint32_t>(tid),
                                         .name = std::move(name),
                                         .main = tid == pid,
                                         .started_us = recorder_.offset_us(start)});
  threads_.push_back(std::make_unique<LiveThread>(LiveThread{
      tid, std::move(process), log, ThreadWatch(pid, tid, start, baseline), ExcerptOrder(order_book_, tid)}));
  return *(by_tid_[tid] = threads_.back().get());
}

void ProcessTable::expect_task(const Task& task) {
  const auto pid = static_cast<pid_t>(task.pid);
  expected_[pid] = {task.id, scheduler_times(pid, pid).value_or(SchedulerTimes()), read_program_path(pid),
                    std::string(field_text(read_status(pid, pid), "Name:"))};
  recorder_.add_task(task);
}

void ProcessTable::on_fork(pid_t parent_thread, pid_t process, pid_t thread, Instant time) {
  const LiveThread* parent = find(parent_thread);
  if (!parent) return;
  const bool new_process = process == thread;
  if (LiveThread* known = find(thread)) {
    if (std::exchange(known->unreported, false)) {
      // The survey was first. The events that follow start from the parent's mappings.
      if (new_process) known->process->space = parent->process->space;
      return;
    }
    if (!known->ended) known->ended = time;
  }
  add_thread(new_process ? add_child(*parent->process, process) : parent->process, thread,
             parent->log.record().name, time);
}

/// An exec ends all threads but its caller, which then takes the id of the process.
LiveThread* ProcessTable::survivor_of_exec(pid_t process, Instant time) {
  LiveThread* leader = find(process);
  if (leader && !(leader->ended && *leader->ended < time)) return leader;
  LiveThread* caller = nullptr;
  for (const auto& thread : threads_) {
    if (thread->process->pid != process) continue;
    const bool has_lived = !thread->ended || *thread->ended >= time;
    // A look during the exec finds it gone from under its old id.
    if (has_lived || (!thread->exit_reported && thread.get() != leader)) caller = thread.get();
    if (has_lived) break;
  }
  if (!caller) return nullptr;
  by_tid_.erase(caller->tid);
  caller->tid = process;
  caller->ended.reset();
  caller->process->vanished.reset();
  caller->log.change().main = true;
  caller->watch.follow_exec();
  return by_tid_[process] = caller;
}

void ProcessTable::set_program(LiveProcess& process, const std::string& program) {
  recorder_.change_process(process.id).program = program;
  process.is_left_alone.reset();
}

void ProcessTable::name_program(LiveProcess& process, const std::string& name) {
  process.name = name;
  const std::shared_ptr<LiveProcess> parent = process.parent.lock();
  if (parent && parent->latest_child == process.id) parent->latest_child_name = name;
}

void ProcessTable::on_exec(pid_t process, std::string name, Instant time) {
  LiveThread* thread = survivor_of_exec(process, time);
  if (const auto task = expected_.extract(process)) {
    const ExpectedTask& expected = task.mapped();
    thread = &add_thread(add_process(process, {.task = expected.id, .rank = expected.id}), process, "", time,
                         expected.baseline);
  }
  if (!thread) return;
  Process& record = recorder_.change_process(thread->process->id);
  record.exec_count = ++thread->process->exec_count;
  record.thread_variables.reset();
  record.is_helper = false;
  name_program(*thread->process, name);
  // Its path follows with its first mapping, if that is ever seen.
  set_program(*thread->process, name);
  thread->log.change().name = std::move(name);
  thread->excerpt_order = ExcerptOrder(order_book_, process);
  thread->outer_end = {};
  thread->process->space = std::make_shared<AddressSpace>();
  thread->process->jit_code = {};
  thread->process->perf_map.reset();
  thread->process->anonymous_code.clear();
  thread->process->unexplained_samples = 0;
  thread->process->program_started = time;
  thread->process->program_unnamed = true;
  thread->process->memory = {};
  recorder_.end_program(record.id);
}

void ProcessTable::on_rename(pid_t thread, std::string name) {
  if (LiveThread* known = find(thread)) known->log.change().name = std::move(name);
}

void ProcessTable::on_mapping(pid_t thread, const MappedFile& mapped) {
  const LiveThread* known = find(thread);
  if (!known) return;
  LiveProcess& process = *known->process;
  Mapping mapping = modules_.resolve(process.pid, mapped);
  if (mapping.module && std::exchange(process.program_unnamed, false)) {
    set_program(process, mapping.module->record().path);
  }
  if (process.space.use_count() > 1) process.space = std::make_shared<AddressSpace>(*process.space);
  // A compiler's memory becomes executable piece by piece, and that must not hide the code that is known
  // there.
  const Mapping* before = process.space->find(mapping.start);
  if (!mapping.module && before && before->module->record().id == jit_module) return;
  process.jit_code.consider(mapping);
  process.space->add(std::move(mapping));
}

bool ProcessTable::add_jit_code(LiveProcess& process) {
  const std::vector<Mapping> added = process.jit_code.take_new(process.pid);
  if (added.empty()) return false;
  if (JitCode::is_full())
    recorder_.add_problem("some code that was compiled at run time has no names: there is too much");
  process.space = std::make_shared<AddressSpace>(*process.space);
  for (const Mapping& mapping : added) process.space->add(mapping);
  return true;
}

void ProcessTable::on_exit(pid_t thread, Instant time) {
  LiveThread* known = find(thread);
  if (!known) return;
  known->ended = time;
  known->exit_reported = true;
}

/// Threads that are killed together are found gone seconds apart, since sleeping ones are looked at rarely.
void ProcessTable::on_found_gone(LiveThread& thread) {
  LiveProcess& process = *thread.process;
  thread.ended = thread.watch.take_stated_end();
  if (thread.ended) return;
  const auto halfway_since = [&](Instant seen) { return seen + (thread.watch.last_look() - seen) / 2; };
  ProcFile stat_of_first_thread(process.pid, process.pid, "stat");
  if (const auto stat = stat_of_first_thread.read(); stat && !is_dying(*stat)) {
    thread.ended = halfway_since(thread.watch.last_seen());
    return;
  }
  if (!process.vanished)
    process.vanished = halfway_since(std::max(process.seen_alive, thread.watch.last_seen()));
  thread.ended = std::max({*process.vanished, process.seen_alive, thread.watch.last_seen()});
}

void ProcessTable::on_lost_events() {
  for (const auto& thread : threads_) thread->process->mappings_in_doubt = true;
}

std::shared_ptr<AddressSpace> ProcessTable::resolve(const LiveProcess& process,
                                                    const std::vector<MappedFile>& mappings) {
  auto space = std::make_shared<AddressSpace>();
  for (const MappedFile& mapped : mappings) {
    // A file that has been deleted since can no longer be opened, so keep what is already open.
    Mapping mapping = modules_.resolve(process.pid, mapped);
    const Mapping* before = process.space->find(mapped.start);
    const bool is_deleted = before && mapping.module && !mapping.module->file() &&
                            before->module->record().path == mapping.module->record().path;
    if (is_deleted || (before && !mapping.module && holds_copy_of(process.pid, mapped.start, *before))) {
      mapping = {mapped.start, mapped.end, before->bias, before->module};
    }
    space->add(std::move(mapping));
  }
  for (const Mapping& mapping : process.jit_code.mappings()) space->add(mapping);
  return space;
}

bool ProcessTable::reread_mappings(LiveProcess& process) {
  process.mappings_in_doubt = false;
  const std::vector<MappedFile> mappings = read_executable_mappings(process.pid);
  if (mappings.empty()) return false;
  process.program_unnamed = false;
  process.space = resolve(process, mappings);
  process.anonymous_code.clear();
  for (const MappedFile& mapped : mappings) {
    if (mapped.inode == 0) process.anonymous_code.push_back({mapped.start, mapped.end});
  }
  for (const Mapping& mapping : process.space->mappings()) process.jit_code.consider(mapping);
  add_jit_code(process);
  const std::string program = read_program_path(process.pid);
  if (!program.empty() && program == without_deleted_mark(program)) set_program(process, program);
  for (const auto& thread : threads_) {
    if (thread->process.get() == &process) thread->watch.doubt_path();
  }
  return true;
}

void ProcessTable::note_cpu_clock(LiveProcess& process, Duration time) {
  process.cpu_clock_read = Clock::now();
  const Duration used = std::max(process.cpu_clock, time - process.cpu_before);
  Process& record = recorder_.change_process(process.id);
  family_clocks_.add_clocked_time(record.task, used - std::exchange(process.cpu_clock, used));
  if (!record.has_final_usage) record.cpu_us = std::max(record.cpu_us, to_us(used));
}

bool ProcessTable::is_left_alone(const LiveProcess& process) const {
  if (process.is_left_alone) return *process.is_left_alone;
  const std::string& program = recorder_.process(process.id).program;
  const bool is_by_policy = matches_any(left_alone_, base_name(program));
  if (is_by_policy)
    recorder_.add_problem(
        fmt::format("{} has no call paths, because the site leaves it alone", base_name(program)));
  // Apptainer has many threads and no unwind tables, so their stacks would all be searched.
  return process.is_left_alone.emplace(is_by_policy || is_container_runtime(program));
}

bool ProcessTable::note_if_closed(std::string_view status) {
  const bool is_setuid = runs_as_another(status);
  if (!is_setuid && !is_undumpable(status)) return false;
  recorder_.add_problem(
      fmt::format("{} is not profiled, because {}", field_text(status, "Name:"),
                  is_setuid ? "it is setuid or setgid"
                            : "the kernel hides a program whose file you may not read, or that asks for it"));
  return true;
}

void ProcessTable::add_found_thread(const std::shared_ptr<LiveProcess>& process, pid_t thread,
                                    SchedulerTimes baseline) {
  const SchedulerTimes times = scheduler_times(process->pid, thread).value_or(baseline);
  const Instant start =
      Clock::now() - (times.running - baseline.running) - (times.waiting - baseline.waiting);
  const std::string name(trim(ProcFile(process->pid, thread, "comm").read().value_or("")));
  if (thread == process->pid) name_program(*process, name);
  add_thread(process, thread, name, start, baseline).unreported = true;
}

void ProcessTable::adopt_thread(const std::shared_ptr<LiveProcess>& process, pid_t thread) {
  // A first thread that has exited stays listed for as long as its process lives.
  if (!find(thread) && thread != process->pid) add_found_thread(process, thread, {});
}

void ProcessTable::adopt_child(LiveProcess& parent, pid_t child) {
  if (find(child) || note_if_closed(read_status(child, child)) || read_program_path(child).empty()) return;
  const auto process = add_child(parent, child);
  reread_mappings(*process);
  add_found_thread(process, child, {});
}

LiveThread* ProcessTable::find_or_adopt(pid_t process, pid_t thread) {
  if (LiveThread* known = find(thread)) return known;
  const std::string_view status = read_status(process, thread);
  if (status.empty()) return nullptr;
  if (thread != process) {
    if (const LiveThread* leader = find_or_adopt(process, process)) adopt_thread(leader->process, thread);
  } else {
    const auto parent_pid = static_cast<pid_t>(field_number(status, "PPid:"));
    if (const LiveThread* parent = find_or_adopt(parent_pid, parent_pid))
      adopt_child(*parent->process, process);
  }
  return find(thread);
}

void ProcessTable::adopt_started_tasks() {
  std::erase_if(expected_, [&](const auto& entry) {
    const pid_t pid = entry.first;
    const ExpectedTask& task = entry.second;
    const std::string_view status = read_status(pid, pid);
    // A task that has changed its user is closed until its exec, too.
    if (field_text(status, "Name:") != task.launcher_name && note_if_closed(status)) return true;
    const std::string program = read_program_path(pid);
    if (program.empty() || program == task.launcher) return false;
    const auto process = add_process(pid, {.task = task.id, .rank = task.id});
    reread_mappings(*process);
    add_found_thread(process, pid, task.baseline);
    return true;
  });
}

void ProcessTable::retire(LiveThread& thread) {
  LiveProcess& process = *thread.process;
  const Thread& record = thread.log.record();
  const Instant ended = *thread.ended;
  thread.watch.record_end(ended, recorder_, thread.log);
  family_clocks_.note_ended_thread(recorder_.process(process.id).task);
  if (process.cpu_clock_read && !recorder_.process(process.id).has_final_usage &&
      record.started_us > recorder_.offset_us(*process.cpu_clock_read))
    recorder_.change_process(process.id).cpu_us += record.times.running_us;

  const Instant began_to_die = std::min(ended, thread.watch.dying_since().value_or(ended));
  process.latest_thread_death = std::max(process.latest_thread_death, began_to_die);
  if (--process.thread_count == 0) deaths_.add(recorder_.process(process.id), process.latest_thread_death);
  if (find(thread.tid) == &thread) by_tid_.erase(thread.tid);
  if (!record.main) return;

  if (process.is_launched_rank) {
    uint64_t& first_us = recorder_.progress().first_rank_ended_us;
    first_us = std::min(first_us == 0 ? UINT64_MAX : first_us, recorder_.offset_us(began_to_die));
  }
  // perf reports the exec of a setuid or unreadable program as an exit.
  note_if_closed(read_status(thread.tid, thread.tid));
  recorder_.end_program(process.id);
}

/// An exec gives its caller the id of the process, frees the memory, which can take seconds, and is reported
/// last.
bool ProcessTable::is_in_exec(const LiveThread& thread) const {
  const pid_t pid = thread.process->pid;
  const LiveThread* leader = find(pid);
  if (thread.exit_reported || thread.tid == pid || (leader && !leader->exit_reported)) return false;
  const auto stat = ProcFile(pid, pid, "stat").read();
  return stat && !is_dying(*stat);
}

void ProcessTable::retire_ended(Instant by) {
  std::erase_if(threads_, [&](const std::unique_ptr<LiveThread>& thread) {
    const bool has_ended =
        thread->ended && *thread->ended <= by && (by == Instant::max() || !is_in_exec(*thread));
    if (has_ended) retire(*thread);
    return has_ended;
  });
}

}  // namespace jobwake
