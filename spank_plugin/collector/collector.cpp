#include "spank_plugin/collector/collector.hpp"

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

}  // namespace

Collector::Collector(const Assignment& assignment, fs::path store)
    : settings_(assignment.settings),
      store_(std::move(store)),
      recorder_(assignment.step, Instant(Duration(assignment.origin_ns)), settings_.max_paths),
      spool_(settings_.spool_path, assignment.step),
      binaries_(store_, uint64_t{settings_.max_binary_mib.value_or(0)} << 20),
      table_(recorder_, settings_.programs_left_alone),
      board_(assignment.board ? SharedBoard::attach(static_cast<int>(*assignment.board)) : std::nullopt),
      gpu_(settings_, store_, board_, table_, recorder_),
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

void Collector::choose_source(const Sampling& sampling) {
  Progress& progress = recorder_.progress();
  progress.sample_period_ns = sampling.period_ns;
  try {
    if (sampling.source != Source::signal) {
      perf_->map_rings(size_t{settings_.ring_total_mib} << 20);
      source_ = std::move(perf_);
      progress.source = "perf";
      progress.kernel_time_sampled = sampling.includes_kernel;
      return;
    }
  } catch (const std::system_error&) {
    if (sampling.source == Source::perf || !board_) throw;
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

void Collector::guard_memory(Instant now) {
  if (!memory_.too_close(now, own_memory_bytes_)) return;
  if (board_) (*board_)->state = board::State::off;
  round(true);
  write_spool(now, Extent::changes);
  fail("the collector stopped after {:.1f} s, to leave its memory to a job near its limit",
       static_cast<double>(recorder_.offset_us(now)) / 1e6);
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
    if (ready == 0 && Clock::now() < due) continue;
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
  table_.close_unused_modules();
  save(now);
}

void Collector::keep_modules(Instant now) {
  for (const std::shared_ptr<CodeModule>& module : table_.take_new_modules()) {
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
    if (now >= next_checkpoint_ && spool_.checkpoint(store_, recorder_.step())) {
      next_checkpoint_ = now + jittered(settings_.checkpoint_seconds * 1s);
    }

  } catch (const std::system_error&) {
    // Nothing is lost unless the spool is still unwritable at the end, and then `finish` says so.
    next_write_ = now + 10 * write_interval;
  }
}

void Collector::write_spool(Instant now, Extent extent) {
  next_write_ = now + std::min(write_interval, 50ms + (now - started_));
  Progress& progress = recorder_.progress();
  progress.recorded_until_us = recorder_.offset_us(last_round_);
  progress.collector_cpu_us = to_us(read_clock(CLOCK_PROCESS_CPUTIME_ID) + Inspections::cpu_time());
  // getrusage would count the launcher, which this process was a copy of before its exec.
  const std::string_view status = read_status(::getpid(), ::getpid());
  progress.collector_peak_rss_bytes = field_number(status, "VmHWM:") * 1024;
  own_memory_bytes_ = (field_number(status, "RssAnon:") + field_number(status, "RssShmem:")) * 1024;
  spool_.write(recorder_, extent);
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
  if (table_.expects_any()) {
    recorder_.add_problem(
        "a task is not profiled: its program did not start, is setuid, or ended before it could be seen");
  }
  if (holds_) holds_->update(table_), holds_->finish();
  const Instant deadline = Clock::now() + longest_wait_for_modules;
  keep_modules(Clock::now());
  recorder_.progress().finished = true;
  write_spool(Clock::now(), Extent::everything);
  binaries_.copy(deadline);
  gpu_.record(deadline);
  write_spool(Clock::now(), Extent::changes);
}

}  // namespace jobwake
