#include "spank_plugin/collector/collector.hpp"

#include <csignal>
#include "config/policy.hpp"
#include "lib/sys/error.hpp"
#include "spank_plugin/collector/signal/signal_source.hpp"
#include "spank_plugin/collector/track/rank_naming.hpp"
#include "spank_plugin/collector/track/stack_join.hpp"
#include "spank_plugin/collector/track/survey.hpp"

namespace jobwake {
namespace {

/// With the longest pause between rounds, this keeps the spool less than a second behind.
constexpr Duration write_interval = 450ms;
constexpr Duration longest_pause = 100ms;
constexpr Duration shortest_pause = 5ms;
constexpr Duration longest_survey_interval = 450ms;
constexpr Duration first_checkpoint = 10s;
/// Looks at threads may take one part in this many of a worker's time; with very many threads they get rarer.
constexpr int look_budget = 100;
constexpr Duration longest_look_pause = 450ms;

}  // namespace

Collector::Collector(const Assignment& assignment, fs::path store)
    : settings_(assignment.settings),
      store_(std::move(store)),
      recorder_(assignment.step, Instant(Duration(assignment.origin_ns)), settings_.max_paths),
      spool_(settings_.spool_path, assignment.step),
      binaries_(store_, uint64_t{settings_.max_binary_mib.value_or(0)} << 20),
      table_(recorder_, settings_.programs_left_alone),
      board_(assignment.board ? SharedBoard::attach(static_cast<int>(*assignment.board)) : std::nullopt),
      memory_(ProcFile(::getpid(), ::getpid(), "cgroup").read().value_or(""), "/sys/fs/cgroup"),
      random_(std::random_device()()) {
  if (!board_) return;
  board::Board& shared = **board_;
  if (shared.hold_seconds > 0) holds_.emplace(shared, recorder_);
  failures_.emplace(shared, table_, recorder_);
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
  Instant next = last_round_ + std::clamp((last_round_ - started_) / 4, shortest_pause, longest_pause);
  for (const auto& thread : table_.threads()) {
    if (!thread->ended) next = std::min(next, std::max(thread->watch.next_look(), next_looks_));
  }
  return std::max(next, last_round_ + shortest_pause);
}

void Collector::run_until_readable(const Fd& control) {
  // Looks at even intervals would keep step with a program's own timers.
  const auto plan_round = [&] {
    return std::min(last_round_ + jittered(next_round() - last_round_), next_join(table_, Clock::now()));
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
  failures_->record(unwinders_.front());
  save(Clock::now());
  failures_->answer();
  (*board_)->looks_taken = looks_asked;
  return true;
}

void Collector::note_sigterm() {
  const uint64_t time_ns = board_ ? (*board_)->terminated_ns.load() : 0;
  const uint64_t time_us = recorder_.offset_us(Instant(Duration(time_ns)));
  if (time_ns == 0 || std::exchange(recorder_.progress().terminated_us, time_us) == time_us) return;
  for (const auto& thread : table_.threads()) thread->log.standstill().keep();
  next_write_ = Instant();
}

void Collector::complete_cut_samples() {
  if (std::none_of(samples_.begin(), samples_.end(), [](const Sample& sample) { return sample.cut_off; }))
    return;
  pool_->run([&](size_t worker) {
    std::vector<Sample*> own;
    for (Sample& sample : samples_) {
      if (sample.cut_off && sample.thread->tid % pool_->size() == worker) own.push_back(&sample);
    }
    join_live_stacks(own, unwinders_[worker]);
  });
}

void Collector::add_samples() {
  for (const Sample& sample : samples_) {
    expect_next_sample(sample, Duration(recorder_.progress().sample_period_ns));
    const MarkOfCallers mark_of = [&](size_t frames) {
      CopiedStack stack(sample.registers[Registers::sp], sample.stack);
      return unwinders_.front().mark_of_callers(*sample.space, sample.thread->tid, sample.registers, stack,
                                                frames);
    };
    for (uint32_t i = 0; i < sample.periods; ++i)
      recorder_.add_sample(sample.thread->log, sample.path, sample.time, mark_of);
    const bool in_unknown_code = !sample.path.frames.empty() && !sample.path.frames.front().module;
    sample.thread->process->mappings_in_doubt |= in_unknown_code;
  }
  samples_.clear();
}

void Collector::round(bool look_at_all) {
  const Instant now = last_round_ = Clock::now();
  note_sigterm();
  recorder_.progress().lost_samples += source_->drain(now, table_, samples_);

  name_new_ranks(table_, recorder_);

  std::vector<LiveThread*> due;
  for (const auto& thread : table_.threads()) {
    // Taking those that are nearly due keeps the rounds few.
    const bool is_due = now >= next_looks_ && thread->watch.next_look() <= now + thread->watch.interval() / 3;
    if (thread->ended || !(is_due || look_at_all)) continue;
    thread->watch.allow_unwinding(!table_.is_left_alone(*thread->process));
    due.push_back(thread.get());
  }
  const Duration period(recorder_.progress().sample_period_ns);
  for (const Sample& sample : samples_) sample.thread->watch.note_sample(period * sample.periods);
  std::erase_if(samples_,
                [&](const Sample& sample) { return table_.is_left_alone(*sample.thread->process); });
  pool_->run([&](size_t worker) { unwind_and_look(worker, due); });
  complete_cut_samples();
  add_samples();
  source_->release();
  // The kernel's own record of an exit may be still to come, with the exact time.
  table_.retire_ended(now - 1ms);
  for (LiveThread* thread : due) {
    if (!thread->watch.record_look(recorder_, thread->log)) thread->ended = thread->watch.estimate_end();
  }
}

void Collector::unwind_and_look(size_t worker, const std::vector<LiveThread*>& due) {
  Unwinder& unwinder = unwinders_[worker];
  for (Sample& sample : samples_) {
    if (pool_->worker_of(sample.cpu) != worker || !sample.registers.has(Registers::pc)) continue;
    CopiedStack stack(sample.registers[Registers::sp], sample.stack);
    unwinder.unwind(*sample.space, sample.thread->tid, sample.registers, stack, sample.path);
    sample.cut_off = !sample.path.complete && stack.left_copy();
  }
  if (due.empty()) return;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  for (size_t i = worker; i < due.size(); i += pool_->size())
    due[i]->watch.look(*due[i]->process->space, unwinder);
  if (worker == 0) {
    const Duration cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    // Time saved up earlier pays for a burst, such as the first look at a library's symbols.
    next_looks_ = std::min(std::max(next_looks_, last_round_ - 1s) + cost * look_budget,
                           last_round_ + longest_look_pause);
  }
}

void Collector::run_survey(Instant now) {
  constexpr uint64_t notable_growth_kib = 16384;
  const uint64_t before_kib = std::exchange(rss_kib_, survey(table_, recorder_, by_signal_));
  // A job that grows fast may not live to see the next survey.
  const bool growing = rss_kib_ > before_kib + std::max(notable_growth_kib, before_kib / 16);
  next_survey_ = growing ? now : now + std::min((now - started_) / 4, longest_survey_interval);
}

void Collector::keep_books(Instant now) {
  if (now >= next_survey_) run_survey(now);
  if (holds_ && holds_->update(table_)) next_write_ = next_checkpoint_ = now;
  if (now < next_write_) return;
  table_.close_unused_modules();
  save(now);
}

void Collector::keep_binaries(Instant deadline) {
  for (const std::shared_ptr<CodeModule>& module : table_.take_own_modules()) {
    if (!matches_any(settings_.programs_left_alone, base_name(module->record().path)))
      binaries_.consider(module);
  }
  binaries_.copy(deadline);
}

void Collector::save(Instant now) {
  try {
    write_spool(now, Extent::changes);
    if (now >= next_checkpoint_ && spool_.checkpoint(store_, recorder_.step())) {
      next_checkpoint_ = now + jittered(settings_.checkpoint_seconds * 1s);
    }
    keep_binaries(now);
  } catch (const std::system_error&) {
    // Nothing is lost unless the spool is still unwritable at the end, and then `finish` says so.
    next_write_ = now + 10 * write_interval;
  }
}

void Collector::write_spool(Instant now, Extent extent) {
  next_write_ = now + std::min(write_interval, 50ms + (now - started_));
  Progress& progress = recorder_.progress();
  progress.recorded_until_us = recorder_.offset_us(last_round_);
  progress.collector_cpu_us = to_us(read_clock(CLOCK_PROCESS_CPUTIME_ID));
  // getrusage would count the launcher, which this process was a copy of before its exec.
  const std::string_view status = ProcFile(::getpid(), ::getpid(), "status").read().value_or("");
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
  outlast_srun();
  table_.retire_ended(Instant::max());
  if (table_.expects_any()) {
    recorder_.add_problem(
        "a task is not profiled: its program did not start, is setuid, or ended before it could be seen");
  }
  if (holds_) holds_->update(table_), holds_->finish();
  recorder_.progress().finished = true;
  write_spool(Clock::now(), Extent::everything);
  keep_binaries(Clock::now() + 500ms);
}

}  // namespace jobwake
