// The collector's round: drain the source, unwind its samples, and look at threads.

#include "spank_plugin/collector/collector.hpp"
#include "spank_plugin/collector/track/rank_naming.hpp"
#include "spank_plugin/collector/track/stack_join.hpp"

namespace jobwake {
namespace {

/// Looks at threads may take one part in this many of a worker's time; with very many threads they get rarer.
/// Each costs about as much again to record and write.
constexpr int look_budget = 100;
constexpr int crowds_look_budget = 300;
constexpr size_t crowd = 64;
constexpr Duration longest_look_pause = 3s;

}  // namespace

Instant Collector::earliest_look(const LiveThread& thread) const {
  constexpr Duration longest_pause_of_a_main_thread = 450ms;
  return thread.tid == thread.process->pid
             ? std::min(next_looks_, thread.watch.last_look() + longest_pause_of_a_main_thread)
             : next_looks_;
}

/// Before the round learns what the threads have done since. Gives the time of a SIGTERM that is new.
std::optional<Instant> Collector::note_sigterm() {
  const uint64_t time_ns = board_ ? (*board_)->terminated_ns.load() : 0;
  if (std::exchange(sigterm_ns_, time_ns) == time_ns) return std::nullopt;
  const Instant time{Duration(time_ns)};
  for (const auto& thread : table_.threads()) thread->log.standstill().keep(recorder_.offset_us(time));
  next_write_ = Instant();
  return time;
}

void Collector::complete_samples() {
  if (std::none_of(samples_.begin(), samples_.end(),
                   [](const Sample& sample) { return sample.cut_off || sample.in_python; }))
    return;
  pool_->run([&](size_t worker) {
    const auto add_python = [&](Sample& sample) {
      CopiedStack stack(sample.registers[Registers::sp], sample.stack);
      sample.in_python = sample.thread->watch.python().complete_sampled(
          *sample.space, sample.thread->tid, sample.path,
          {sample.time, sample.registers, stack, unwinders_[worker]});
    };
    std::vector<Sample*> cut;
    for (Sample& sample : samples_) {
      if (sample.thread->tid % pool_->size() != worker) continue;
      if (sample.cut_off) {
        cut.push_back(&sample);
      } else if (sample.in_python) {
        add_python(sample);
      }
    }
    join_live_stacks(cut, unwinders_[worker]);
    for (Sample* sample : cut) add_python(*sample);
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
    for (uint32_t i = 0; i < sample.periods; ++i) {
      if (sample.lacks_stack()) {
        recorder_.add_bare_sample(sample.thread->log, sample.path, sample.time);
      } else {
        recorder_.add_sample(sample.thread->log, sample.path, sample.time, mark_of);
      }
    }
    const bool in_unknown_code = !sample.path.frames.empty() && !sample.path.frames.front().module;
    sample.thread->process->mappings_in_doubt |= in_unknown_code;
  }
  samples_.clear();
}

void Collector::round(bool look_at_all) {
  gpu_.before_drain();
  const Instant now = last_round_ = Clock::now();
  const std::optional<Instant> sigterm = note_sigterm();
  const uint64_t lost = source_->drain(now, table_, samples_);
  recorder_.progress().lost_samples += lost;
  // News of threads and mappings may have been lost with them.
  if (lost > 0) next_survey_ = now;

  name_new_ranks(table_, recorder_);
  gpu_.after_drain();

  std::vector<LiveThread*> due;
  for (const auto& thread : table_.threads()) {
    // Taking those that are nearly due keeps the rounds few.
    const bool is_due =
        now >= earliest_look(*thread) && thread->watch.next_look() <= now + thread->watch.interval() / 3;
    if (thread->ended || !(is_due || look_at_all)) continue;
    thread->watch.allow_unwinding(!table_.is_left_alone(*thread->process));
    due.push_back(thread.get());
  }
  const Duration period(recorder_.progress().sample_period_ns);
  for (const Sample& sample : samples_) {
    sample.thread->watch.note_sample(sample.time, period * sample.periods, sample.registers[Registers::sp],
                                     !sample.lacks_stack());
    LiveProcess& process = *sample.thread->process;
    if (!sample.lacks_stack()) process.seen_alive = std::max(process.seen_alive, sample.time);
  }
  std::erase_if(samples_,
                [&](const Sample& sample) { return table_.is_left_alone(*sample.thread->process); });
  pool_->run([&](size_t worker) { unwind_and_look(worker, due); });
  complete_samples();
  add_samples();
  source_->release();
  // The kernel's own record of an exit may be still to come, with the exact time.
  table_.retire_ended(now - 1ms);
  for (LiveThread* thread : due) {
    if (!thread->watch.record_look(recorder_, thread->log)) {
      table_.on_found_gone(*thread);
    } else if (!thread->watch.dying_since()) {
      thread->process->seen_alive = std::max(thread->process->seen_alive, thread->watch.last_look());
    }
  }
  // The same signal may have killed other processes before the handler had a CPU.
  if (sigterm)
    recorder_.progress().terminated_us = recorder_.offset_us(table_.deaths().start_of_those_at(*sigterm));
  table_.deaths().update(recorder_);
}

void Collector::unwind_and_look(size_t worker, const std::vector<LiveThread*>& due) {
  Unwinder& unwinder = unwinders_[worker];
  for (Sample& sample : samples_) {
    if (pool_->worker_of(sample.cpu) != worker || !sample.registers.has(Registers::pc)) continue;
    CopiedStack stack(sample.registers[Registers::sp], sample.stack);
    unwinder.unwind(*sample.space, sample.thread->tid, sample.registers, stack, sample.path);
    sample.cut_off = !sample.path.complete && stack.left_copy();
    sample.in_python = python_in(sample.path) != nullptr;
  }
  if (due.empty()) return;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  for (size_t i = worker; i < due.size(); i += pool_->size())
    due[i]->watch.look(*due[i]->process->space, unwinder);
  // Main threads are looked at whatever the budget, and would otherwise keep the others waiting for ever.
  if (worker == 0 && last_round_ >= next_looks_) {
    const Duration cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    // Time saved up earlier pays for a burst, such as the first look at a library's symbols.
    next_looks_ = std::min(
        std::max(next_looks_, last_round_ - 1s) +
            cost * (table_.threads().size() > crowd * pool_->size() ? crowds_look_budget : look_budget),
        last_round_ + longest_look_pause);
  }
}

}  // namespace jobwake
