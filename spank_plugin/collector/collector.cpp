#include "spank_plugin/collector/collector.hpp"

#include <malloc.h>

#include <csignal>

#include "config/policy.hpp"
#include "lib/sys/error.hpp"
#include "spank_plugin/collector/signal/signal_source.hpp"

#include "lib/recording/libraries.hpp"
#include "spank_plugin/collector/track/stack_join.hpp"
#include "spank_plugin/collector/track/survey.hpp"

namespace jobwake {
namespace {

/// With the longest pause between rounds, this keeps the spool less than a second behind.
constexpr Duration write_interval = 450ms;
constexpr Duration longest_pause = 240ms;
/// The board's slots and posts wake no one.
constexpr Duration longest_pause_with_board = 100ms;
constexpr Duration shortest_pause = 5ms;
constexpr Duration usual_survey_interval = 450ms;
constexpr Duration longest_survey_interval = 3s;
/// Surveys may take one part in this many of the time of the step's CPUs.
constexpr int survey_budget = 700;
constexpr Duration first_checkpoint = 10s;
/// `jobwake diagnose` and a failing rank wait a little longer.
constexpr Duration longest_wait_for_inspection = 900ms;
/// At the step's end.
constexpr Duration longest_wait_for_modules = 700ms;

uint64_t anonymous_bytes(std::string_view status) { return field_number(status, "RssAnon:") * 1024; }

}  // namespace

Collector::Collector(const Assignment& assignment, fs::path store, RingAllowance allowance)
    : settings_(assignment.settings),
      store_(std::move(store)),
      recorder_(assignment.step, Instant(Duration(assignment.origin_ns)), settings_.max_paths),
      spool_(settings_.spool_path, assignment.step),
      binaries_(store_, settings_, recorder_),
      table_(recorder_, settings_.programs_left_alone),
      board_(assignment.board ? SharedBoard::attach(static_cast<int>(*assignment.board)) : std::nullopt),
      gpu_(settings_, store_, board_, table_, recorder_),
      allowance_(std::move(allowance)),
      memory_(ProcFile(::getpid(), ::getpid(), "cgroup").read().value_or(""), "/sys/fs/cgroup"),
      random_(std::random_device()()) {
  if (!board_) return;
  board::Board& shared = **board_;
  if (shared.hold_seconds > 0) holds_.emplace(shared, recorder_);
  failures_.emplace(shared, table_, recorder_);
  asides_.emplace(shared, table_, recorder_);
  bell_.emplace(shared.bell);
  spool_.file().native().copy(shared.spool_file, sizeof shared.spool_file - 1);
}

void Collector::add_exit(const TaskExit& exit) {
  recorder_.add_exit(exit);
  for (const Task& task : recorder_.tasks()) {
    LiveThread* thread = task.id == exit.task ? table_.find(static_cast<pid_t>(task.pid)) : nullptr;
    if (thread) thread->watch.note_leaving(recorder_.origin() + exit.time_us * 1us, std::nullopt);
  }
}

Duration Collector::jittered(Duration time) {
  return time * std::uniform_int_distribution(75, 125)(random_) / 100;
}

void Collector::map_rings(bool has_other_source) {
  const size_t total_bytes = size_t{settings_.ring_total_mib} << 20;
  try {
    const std::vector<Ring> ballast = allowance_.fill();
    perf_->map_rings(total_bytes);
  } catch (const std::system_error&) {
    if (has_other_source) throw;
    // Perf was asked for, and only the allowance has room for it.
    perf_->map_rings(total_bytes);
  }
}

void Collector::choose_source(const Sampling& sampling) {
  Progress& progress = recorder_.progress();
  progress.sample_period_ns = sampling.period_ns;
  const bool may_use_signal = sampling.source != Source::perf && board_;
  try {
    if (sampling.source != Source::signal) {
      map_rings(may_use_signal);
      source_ = std::move(perf_);
      progress.source = "perf";
      progress.kernel_time_sampled = sampling.includes_kernel;
      return;
    }
  } catch (const std::system_error&) {
    if (!may_use_signal) throw;
  }
  perf_.reset();
  if (!board_) fail("the signal source needs the rank library and its shared memory");
  source_ = std::make_unique<SignalSource>(*board_);
  by_signal_ = true;
  progress.source = "signal";
  progress.kernel_time_sampled = true;
}

void Collector::start(const Sampling& sampling) {
  choose_source(sampling);
  allowance_ = {};
  std::set<uint32_t> cpus;
  for (const Task& task : recorder_.tasks()) cpus.insert(task.cpus.begin(), task.cpus.end());
  cpu_count_ = std::max<size_t>(1, cpus.size());
  unwinders_.resize(pool_.emplace(std::vector(cpus.begin(), cpus.end()), settings_.cpus_per_worker).size());

  started_ = last_round_ = Clock::now();
  write_spool(started_, Extent::everything);
  // `jobwake release` finds the step through the store.
  if (!holds_)
    next_checkpoint_ =
        started_ + jittered(std::min<Duration>(first_checkpoint, settings_.checkpoint_seconds * 1s));
  if (!board_) return;
  (*board_)->period_ns = sampling.period_ns;
  (*board_)->state = by_signal_ ? board::State::signal : board::State::perf;
}

/// What is dropped here is read from the job's files again, address by address, when it is needed.
void Collector::shrink() {
  recorder_.set_memory_short(true);
  table_.modules().set_memory_short(true);
  for (Unwinder& unwinder : unwinders_) unwinder.forget_rules();
  ::malloc_trim(0);
  shrunk_to_bytes_ = own_memory_bytes_ = anonymous_bytes(read_status(::getpid(), ::getpid()));
}

void Collector::guard_memory(Instant now) {
  constexpr uint64_t regrowth_bytes = uint64_t{512} << 10;
  const MemoryGuard::Pressure pressure = memory_.check(now, own_memory_bytes_);
  switch (pressure) {
    case MemoryGuard::Pressure::none:
      if (!std::exchange(shrunk_to_bytes_, std::nullopt)) return;
      recorder_.set_memory_short(false);
      table_.modules().set_memory_short(false);
      return;
    case MemoryGuard::Pressure::near_limit:
      // The job may not live to see the next write.
      if (!shrunk_to_bytes_) next_write_ = now;
      if (!shrunk_to_bytes_ || own_memory_bytes_ > *shrunk_to_bytes_ + regrowth_bytes) shrink();
      return;
    case MemoryGuard::Pressure::at_limit:
    case MemoryGuard::Pressure::rushing_at_limit:
      if (board_) (*board_)->state = board::State::off;
      if (pressure == MemoryGuard::Pressure::at_limit) write_last(Extent::changes);
      fail("the collector stopped after {:.1f} s, to leave its memory to a job at its limit",
           static_cast<double>(recorder_.offset_us(now)) / 1e6);
  }
}

Instant Collector::next_round() const {
  // Programs start their threads and load their libraries early, so the first rounds come quickly.
  const Duration age = last_round_ - started_;
  const bool needs_board = by_signal_ || holds_ || recorder_.progress().traces_gpu;
  const Duration longest =
      needs_board ? longest_pause_with_board : std::clamp(age / 10, longest_pause_with_board, longest_pause);
  Instant next = last_round_ + std::clamp(age / 4, shortest_pause, longest);
  for (const auto& thread : table_.threads()) {
    if (!thread->ended) next = std::min(next, std::max(thread->watch.next_look(), earliest_look(*thread)));
  }
  return std::max(next, last_round_ + shortest_pause);
}

void Collector::run_until_readable(const Fd& control) {
  // Looks at even intervals would keep step with a program's own timers.
  const auto plan_round = [&] {
    const Cadence cadence{Duration(recorder_.progress().sample_period_ns), source_->tick()};
    return std::min(last_round_ + jittered(next_round() - last_round_),
                    next_join(table_, cadence, Clock::now(), random_));
  };
  for (Instant due = plan_round();;) {
    std::vector<pollfd> fds{{control.get(), POLLIN}, {bell_ ? bell_->fd().get() : -1, POLLIN}};
    source_->add_wakeups(fds);
    const timespec timeout = time_until(std::min(due, memory_.next_check()));
    const int ready = ::ppoll(fds.data(), fds.size(), &timeout, nullptr);
    source_->note_wakeups(std::span(fds).subspan(2));
    if (fds.front().revents) return;
    guard_memory(Clock::now());
    const bool must_write = shrunk_to_bytes_ && Clock::now() >= next_write_;
    if (ready == 0 && Clock::now() < due && !must_write) continue;
    if (fds[1].revents) bell_->reset();
    if (!answer_board()) round(false);
    keep_books(Clock::now());
    due = plan_round();
  }
}

/// Runs a round for the processes that are failing and for `jobwake diagnose`, if any of them waits.
bool Collector::answer_board() {
  if (!board_) return false;
  const uint32_t looks_asked = (*board_)->looks_asked;
  const bool failing = failures_->gather();
  if (!failing && looks_asked == (*board_)->looks_taken) return false;
  round(true);
  run_survey(Clock::now());
  const bool fatal = failures_->record(unwinders_.front());
  // When many ranks fail together, the first has seen the queues as they were.
  if (looks_asked != (*board_)->looks_taken || (fatal && last_round_ > next_failure_inspection_))
    inspect_now();
  if (fatal) next_failure_inspection_ = Clock::now() + 5s;
  save(Clock::now());
  failures_->answer();
  (*board_)->looks_taken = looks_asked;
  return true;
}

/// One that takes longer is recorded later.
void Collector::inspect_now() {
  const Instant deadline = Clock::now() + longest_wait_for_inspection;
  inspections_.start_all(Clock::now());
  // Another node may have the step killed meanwhile.
  if (inspections_.under_way()) save(Clock::now());
  while (inspections_.collect(Clock::now() + 50ms), inspections_.under_way() && Clock::now() < deadline)
    round(false);
}

void Collector::run_survey(Instant now) {
  constexpr uint64_t notable_growth_kib = 16384;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  const uint64_t before_kib = std::exchange(rss_kib_, survey(table_, recorder_, by_signal_));
  if (asides_) asides_->update();
  // A job that grows fast may not live to see the next survey.
  const bool growing = rss_kib_ > before_kib + std::max(notable_growth_kib, before_kib / 16);
  const Duration affordable =
      (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * survey_budget / static_cast<int>(cpu_count_);
  next_survey_ = growing ? now
                         : now + std::min((now - started_) / 4, std::clamp(affordable, usual_survey_interval,
                                                                           longest_survey_interval));
}

void Collector::keep_books(Instant now) {
  if (now >= next_survey_) run_survey(now);
  if (holds_ && holds_->update(table_)) next_write_ = next_checkpoint_ = now;
  inspections_.start_if_stalled(now);
  if (inspections_.collect(now)) next_write_ = now;
  if (now < next_write_) return;
  table_.modules().close_unused();
  save(now);
}

void Collector::keep_modules(Instant now) {
  for (const std::shared_ptr<CodeModule>& module : table_.modules().take_new_modules()) {
    if (matches_any(settings_.programs_left_alone, base_name(module->record().path))) continue;
    if (!census_kind(module->record().path).empty()) recorder_.note_module(module->record());
    binaries_.consider(module);
    gpu_.consider(module);
  }
  binaries_.copy(now);
  gpu_.record(now);
}

void Collector::save(Instant now) {
  keep_modules(now);
  try {
    write_spool(now, Extent::changes);
  } catch (const std::runtime_error&) {
    // Nothing is lost unless the collector is killed before the next checkpoint.
    next_write_ = now + 10 * write_interval;
  }
  if (now >= next_checkpoint_ && spool_.checkpoint(store_, recorder_))
    next_checkpoint_ = now + jittered(settings_.checkpoint_seconds * 1s);
}

void Collector::write_spool(Instant now, Extent extent) {
  next_write_ = now + std::min(write_interval, 50ms + (now - started_));
  Progress& progress = recorder_.progress();
  progress.recorded_until_us = recorder_.offset_us(last_round_);
  progress.collector_cpu_us = to_us(read_clock(CLOCK_PROCESS_CPUTIME_ID) + Inspections::cpu_time());
  // getrusage would count the launcher, which this process was a copy of before its exec.
  const std::string_view status = read_status(::getpid(), ::getpid());
  progress.collector_peak_rss_bytes = field_number(status, "VmHWM:") * 1024;
  own_memory_bytes_ = anonymous_bytes(status);
  spool_.write(recorder_, extent);
}

void Collector::write_last(Extent extent) {
  try {
    write_spool(Clock::now(), extent);
  } catch (const std::runtime_error&) {
    spool_.bypass(store_, recorder_);
  }
}

/// Slurm kills what is left of a cancelled batch job as soon as its script has ended. That would be before
/// srun has printed its step's diagnosis.
void Collector::outlast_srun() {
  const Instant deadline = Clock::now() + std::min<Duration>(4s, settings_.finish_timeout_seconds * 500ms);
  const auto is_srun = [&](const auto& thread) {
    return !thread->ended && thread->log.record().name == "srun";
  };
  const std::vector<TaskExit>& exits = recorder_.exits();
  if (recorder_.step().id != "batch" || exits.empty() || exits.front().wait_status != SIGTERM) return;
  while (Clock::now() < deadline && std::any_of(table_.threads().begin(), table_.threads().end(), is_srun)) {
    std::this_thread::sleep_for(20ms);
    round(true);
  }
}

void Collector::finish() {
  round(true);
  inspections_.collect(Clock::now());
  outlast_srun();
  if (asides_) asides_->update();
  table_.retire_ended(Instant::max());
  table_.deaths().update(recorder_);
  table_.family_clocks().read(recorder_);
  if (table_.expects_any()) {
    recorder_.add_problem(
        "a task is not profiled: its program did not start, is setuid, or ended before it could be seen");
  }
  if (holds_) holds_->update(table_), holds_->finish();
  const Instant deadline = Clock::now() + longest_wait_for_modules;
  keep_modules(Clock::now());
  recorder_.progress().finished = true;
  write_last(Extent::everything);
  binaries_.copy(deadline);
  gpu_.record(deadline);
  write_last(Extent::changes);
}

}  // namespace jobwake
