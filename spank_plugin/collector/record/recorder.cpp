#include "spank_plugin/collector/record/recorder.hpp"

#include <algorithm>
#include <cctype>
#include "lib/frames/waits.hpp"
#include "spank_plugin/collector/record/failure_log.hpp"

namespace jobwake {
namespace {

constexpr size_t max_problems = 32;
/// A rank's latest threads stay apart even when they have ended; the ones before them are added together.
constexpr size_t separate_threads_per_rank = 256;

std::string without_digits(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::isdigit(c); });
  return name;
}

void add_process_to(Process& total, const Process& ended) {
  total.folded += ended.folded + 1;
  total.failures += ended.failures;
  total.cpu_us += ended.cpu_us;
  total.stored_read_bytes += ended.stored_read_bytes;
  total.stored_written_bytes += ended.stored_written_bytes;
  total.peak_rss_bytes = std::max(total.peak_rss_bytes, ended.peak_rss_bytes);
  total.rank_peak_bytes = std::max(total.rank_peak_bytes, ended.rank_peak_bytes);
}

}  // namespace

Recorder::Recorder(Step step, Instant origin, uint32_t max_paths)
    : origin_(origin), head_{std::move(step), Progress{.has_traffic = true}}, paths_(max_paths) {}

Task* Recorder::change_task(uint32_t id) {
  std::vector<Task>& tasks = change_head().tasks;
  const auto found = std::ranges::find(tasks, id, &Task::id);
  return found == tasks.end() ? nullptr : &*found;
}

void Recorder::set_task_dying(uint32_t task, Instant began) {
  if (Task* record = change_task(task)) record->dying_us = offset_us(began);
}

void Recorder::add_problem(const std::string& problem, bool printed) {
  std::vector<Problem>& problems = head_.problems;
  const auto same = [&](const Problem& each) { return each.text == problem; };
  if (problems.size() >= max_problems || std::ranges::any_of(problems, same)) return;
  problems.push_back({problem, printed});
  head_changed_ = true;
}

void Recorder::add_hold(Hold hold) {
  std::erase_if(change_head().holds, [&](const Hold& each) { return each.rank == hold.rank; });
  head_.holds.push_back(hold);
}

void Recorder::add_failure(Failure failure, const CallPath& path) {
  failure.path = paths_.intern(path, "", PathTable::Room::always);
  if (failure.kind != Failure::Kind::mpi_abort)
    failure.inside_mpi =
        paths_.activity(failure.path) == Activity::mpi && !paths_.meanings(failure.path).is_communication();
  keep_failure(change_head().failures, std::move(failure));
}

Failure* Recorder::change_failure(uint32_t process) {
  std::vector<Failure>& failures = change_head().failures;
  const auto found = std::ranges::find(failures, process, &Failure::process);
  return found == failures.end() ? nullptr : &*found;
}

uint32_t Recorder::add_process(Process process) {
  const uint32_t id = process.id = ++last_process_id_;
  change_process(id) = std::move(process);
  return id;
}

Process& Recorder::change_process(uint32_t id) {
  changed_processes_.insert(id);
  return processes_[id];
}

void Recorder::set_launched_rank(uint32_t process, uint32_t rank, uint32_t rank_count) {
  Process& record = change_process(process);
  record.rank = rank;
  record.launched = true;
  if (!std::exchange(progress().has_launched_ranks, true)) {
    timelines_.clear();
    timelines_dropped_ = true;
  }
  progress().launched_rank_count = std::max(progress().launched_rank_count, rank_count);
  progress().first_rank_ended_us = 0;
}

void Recorder::add_to_timeline(const ThreadLog& thread, Activity activity, uint32_t path, Instant end,
                               uint64_t length_us) {
  if (is_of_a_rank(thread.record().process))
    timelines_[thread.rank()].add(activity, path, offset_us(end), length_us);
}

ThreadLog& Recorder::add_thread(Thread thread) {
  const uint32_t id = thread.id = ++last_thread_id_;
  const uint32_t rank = process(thread.process).rank;
  return threads_.try_emplace(id, std::move(thread), rank).first->second;
}

void Recorder::note_work(const ThreadLog& thread, const Work& work) {
  const Activity activity = paths_.activity(work.path);
  if (activity == Activity::mpi || activity == Activity::openmp_wait) return;
  if (const auto kept = recent_work_.find(thread.record().process); kept != recent_work_.end())
    kept->second.push_back(work);
}

uint32_t Recorder::count_sample(ThreadLog& thread, const CallPath& path, Instant time, Channel channel) {
  const uint32_t id = regions_.place(paths_, thread.record().process, path, paths_.intern(path));
  const uint32_t counted = channel == Channel::file ? id : paths_.ended_by(id, wait_name_on("", channel));
  thread.add_sample(counted);
  note_work(thread, {time, counted, progress().sample_period_ns / 1000});
  add_to_timeline(thread, paths_.activity(counted), counted, time, progress().sample_period_ns / 1000);
  return id;
}

uint32_t Recorder::add_sample(ThreadLog& thread, const CallPath& path, Instant time,
                              const MarkOfCallers& mark_of, Channel channel) {
  const uint32_t id = count_sample(thread, path, time, channel);
  sight(thread, id, time);
  thread.standstill().on_sample(paths_, id, path.complete, offset_us(time), mark_of);
  return id;
}

void Recorder::add_bare_sample(ThreadLog& thread, const CallPath& path, Instant time) {
  count_sample(thread, path, time, Channel::file);
}

void Recorder::add_blocked(ThreadLog& thread, uint32_t path, Instant end, Duration length) {
  if (length < 1us) return;
  thread.add_blocked(path, to_us(length));
  // The sleep of a runtime's helper threads would hide what the rank does.
  if (!thread.record().main) return;
  add_to_timeline(thread, paths_.activity(path), path, end, to_us(length));
  note_work(thread, {end, path, to_us(length)});
}

void Recorder::set_times(ThreadLog& thread, const ThreadTimes& times, Instant time) {
  const uint64_t waited_before_us = std::exchange(thread.change().times, times).waiting_us;
  if (times.waiting_us > waited_before_us) {
    add_to_timeline(thread, Activity::cpu_wait, complete_root, time, times.waiting_us - waited_before_us);
  }
}

void Recorder::fold_ended_threads() {
  std::map<uint32_t, size_t> later_threads_by_rank;
  std::set<uint32_t> foldable;
  std::set<uint32_t> kept_processes;
  for (auto each = threads_.rbegin(); each != threads_.rend(); ++each) {
    const Thread& thread = each->second.record();
    const bool is_task = thread.main && process(thread.process).parent == 0;
    if (++later_threads_by_rank[each->second.rank()] > separate_threads_per_rank && thread.ended &&
        !is_task) {
      foldable.insert(thread.id);
    } else {
      kept_processes.insert(thread.process);
    }
  }

  std::map<std::tuple<uint32_t, bool, bool, bool, std::string>, uint32_t> process_sums;
  std::map<uint32_t, uint32_t> folded_into;
  std::erase_if(processes_, [&](const auto& entry) {
    const Process& ended = entry.second;
    if (kept_processes.contains(ended.id) || ended.parent == 0) return false;
    const auto [sum, is_first] = process_sums.try_emplace(
        {ended.rank, ended.launched, ended.exec_count > 0, ended.has_final_usage, ended.program}, ended.id);
    if (is_first) return false;
    add_process_to(processes_.at(folded_into[ended.id] = sum->second), ended);
    runtimes_.forget(ended.id);
    return true;
  });

  std::map<std::tuple<uint32_t, bool, std::string>, ThreadLog*> thread_sums;
  for (const uint32_t id : foldable) {
    ThreadLog& log = threads_.at(id);
    Thread& thread = log.change();
    if (folded_into.contains(thread.process)) thread.process = folded_into[thread.process];
    const auto [sum, is_first] =
        thread_sums.try_emplace({thread.process, thread.main, without_digits(thread.name)}, &log);
    if (is_first) continue;
    sum->second->absorb(log);
    threads_.erase(id);
  }
}

Recording Recorder::take(Extent extent) {
  if (paths_.overflowed()) {
    add_problem(
        "there were more call paths than [collector] max_paths allows; the later ones have only their "
        "innermost frame");
  }
  if (paths_.was_cramped()) {
    add_problem("the job came close to its memory limit, so some call paths are incomplete");
  }
  const bool everything = extent == Extent::everything;
  if (everything) {
    fold_ended_threads();
    timelines_dropped_ = false;
  }

  Recording recording;
  if (std::exchange(head_changed_, false) || everything) recording = head_;
  recording.progress = head_.progress;
  for (const auto& [id, record] : processes_) {
    if (everything || changed_processes_.contains(id)) recording.processes.push_back(record);
  }
  changed_processes_.clear();
  paths_.write(recording, extent);
  gpu_.write(recording, extent);
  runtimes_.write(recording, extent);
  costs_.write(recording, extent);
  for (auto& [id, thread] : threads_) thread.write(recording, extent);
  for (auto& [rank, timeline] : timelines_) timeline.write(rank, recording, extent);
  return recording;
}

}  // namespace jobwake
