#include "spank_plugin/collector/rounds.hpp"

#include <algorithm>

#include "spank_plugin/collector/jitter.hpp"
#include "spank_plugin/collector/sample_batch.hpp"
#include "spank_plugin/collector/track/rank_naming.hpp"
#include "spank_plugin/collector/track/stack_join.hpp"

namespace jobwake {
namespace {

constexpr Duration longest_pause = 240ms;
/// The board's slots and posts wake no one.
constexpr Duration longest_pause_with_board = 100ms;
constexpr Duration shortest_pause = 5ms;
/// Looks at threads may take one part in this many of a worker's time; with very many threads they get rarer.
/// Each costs about as much again to record and write.
constexpr int look_budget = 100;
constexpr int crowds_look_budget = 300;
constexpr size_t crowd = 64;
constexpr Duration longest_look_pause = 3s;

}  // namespace

Rounds::Rounds(const ProbeContext& context, const Probes& probes, ChosenSource source,
               std::vector<uint32_t> cpus)
    : board_(context.board),
      table_(context.table),
      recorder_(context.recorder),
      scheduler_(context.scheduler),
      probes_(probes),
      source_(std::move(source)),
      pool_(std::move(cpus), context.settings.cpus_per_worker),
      unwinders_(pool_.size()),
      started_(Clock::now()) {
  begin(started_);
}

void Rounds::begin(Instant now) {
  last_round_ = now;
  recorder_.progress().recorded_until_us = recorder_.offset_us(now);
}

Instant Rounds::next_due() const {
  // Programs start their threads and load their libraries early, so the first rounds come quickly.
  const Duration age = last_round_ - started_;
  const bool needs_board =
      source_.kind == Source::signal || std::ranges::any_of(probes_, &Probe::polls_board);
  const Duration longest =
      needs_board ? longest_pause_with_board : std::clamp(age / 10, longest_pause_with_board, longest_pause);
  Instant next = last_round_ + std::clamp(age / 4, shortest_pause, longest);
  for (const auto& thread : table_.threads()) {
    if (!thread->ended) next = std::min(next, std::max(thread->watch.next_look(), earliest_look(*thread)));
  }
  return std::max(next, last_round_ + shortest_pause);
}

Instant Rounds::plan_next() {
  const Cadence cadence{Duration(recorder_.progress().sample_period_ns), source_.samples->tick()};
  // Looks at even intervals would keep step with a program's own timers.
  return std::min(last_round_ + jittered(next_due() - last_round_, random_),
                  next_join(table_, cadence, Clock::now(), random_));
}

Instant Rounds::earliest_look(const LiveThread& thread) const {
  constexpr Duration longest_pause_of_a_main_thread = 450ms;
  return thread.tid == thread.process->pid
             ? std::min(next_looks_, thread.watch.last_look() + longest_pause_of_a_main_thread)
             : next_looks_;
}

/// Before the round learns what the threads have done since. Gives the time of a SIGTERM that is new.
std::optional<Instant> Rounds::note_sigterm() {
  const uint64_t time_ns = board_ ? (*board_)->terminated_ns.load() : 0;
  if (std::exchange(sigterm_ns_, time_ns) == time_ns) return std::nullopt;
  const Instant time{Duration(time_ns)};
  for (const auto& thread : table_.threads()) thread->log.standstill().keep(recorder_.offset_us(time));
  scheduler_.write_soon();
  return time;
}

std::vector<LiveThread*> Rounds::choose_threads(Looks looks) {
  std::vector<LiveThread*> due;
  for (const auto& thread : table_.threads()) {
    // Taking those that are nearly due keeps the rounds few.
    const bool is_due = last_round_ >= earliest_look(*thread) &&
                        thread->watch.next_look() <= last_round_ + thread->watch.interval() / 3;
    if (thread->ended || !(is_due || looks == Looks::all)) continue;
    thread->watch.allow_unwinding(!table_.is_left_alone(*thread->process));
    due.push_back(thread.get());
  }
  return due;
}

void Rounds::record_looks(const std::vector<LiveThread*>& due) {
  for (LiveThread* thread : due) {
    if (!thread->watch.record_look(recorder_, thread->log)) {
      table_.on_found_gone(*thread);
    } else if (!thread->watch.dying_since()) {
      thread->process->seen_alive = std::max(thread->process->seen_alive, thread->watch.last_look());
      const Process& process = recorder_.process(thread->process->id);
      if (process.parent == 0 && thread->watch.is_occupied())
        table_.deaths().note_occupied(process.task, thread->watch.last_look());
      if (table_.is_left_alone(*thread->process)) continue;
      const LookedAt found = thread->watch.last_findings();
      for (const auto& probe : probes_) probe->on_look(*thread, found);
    }
  }
}

uint64_t Rounds::run(Looks looks) {
  for (const auto& probe : probes_) probe->before_drain();
  const Instant now = Clock::now();
  begin(now);
  const std::optional<Instant> sigterm = note_sigterm();
  const uint64_t lost = source_.samples->drain(now, table_, samples_);
  recorder_.progress().lost_samples += lost;
  name_new_ranks(table_, recorder_);
  for (const auto& probe : probes_) probe->after_drain();

  const std::vector<LiveThread*> due = choose_threads(looks);
  const Duration period(recorder_.progress().sample_period_ns);
  note_samples(samples_, table_, period);
  learn_jit_code(samples_, table_);
  pool_.run([&](size_t worker) { unwind_and_look(worker, due); });
  complete_samples(samples_, {period, source_.samples->tick()}, pool_, unwinders_);
  add_samples(samples_, recorder_, unwinders_.front());
  for (const auto& probe : probes_) probe->on_samples(samples_);
  samples_.clear();
  source_.samples->release();
  // The kernel's own record of an exit may be still to come, with the exact time.
  table_.retire_ended(now - 1ms);
  record_looks(due);
  // The same signal may have killed other processes before the handler had a CPU.
  if (sigterm)
    recorder_.progress().terminated_us = recorder_.offset_us(table_.deaths().start_of_those_at(*sigterm));
  table_.deaths().update(recorder_);
  return lost;
}

void Rounds::unwind_and_look(size_t worker, const std::vector<LiveThread*>& due) {
  Unwinder& unwinder = unwinders_[worker];
  unwind_samples(samples_, pool_, worker, unwinder);
  if (due.empty()) return;
  const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
  for (size_t i = worker; i < due.size(); i += pool_.size())
    due[i]->watch.look(*due[i]->process->space, unwinder);
  // Main threads are looked at whatever the budget, and would otherwise keep the others waiting for ever.
  if (worker == 0 && last_round_ >= next_looks_) {
    const Duration cost = read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before;
    const int budget = table_.threads().size() > crowd * pool_.size() ? crowds_look_budget : look_budget;
    // Time saved up earlier pays for a burst, such as the first look at a library's symbols.
    next_looks_ =
        std::min(std::max(next_looks_, last_round_ - 1s) + cost * budget, last_round_ + longest_look_pause);
  }
}

}  // namespace jobwake
