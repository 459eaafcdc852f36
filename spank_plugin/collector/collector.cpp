#include "spank_plugin/collector/collector.hpp"

#include <poll.h>

#include <set>

#include "config/policy.hpp"

namespace jobwake {
namespace {

/// At the step's end.
constexpr Duration longest_wait_for_results = 700ms;

}  // namespace

Collector::Collector(const Assignment& assignment, fs::path store, RingAllowance allowance)
    : assignment_(assignment),
      store_(std::move(store)),
      recorder_(assignment.step, Instant(Duration(assignment.origin_ns)), settings_.max_paths),
      saver_(settings_, store_, recorder_, own_cost_),
      table_(recorder_, settings_.programs_left_alone),
      board_(assignment.board ? SharedBoard::attach(static_cast<int>(*assignment.board)) : std::nullopt),
      sources_(std::move(allowance), settings_),
      probes_(make_probes(context())) {
  if (!board_) return;
  board::Board& shared = **board_;
  bell_.emplace(shared.bell);
  saver_.spool_file().native().copy(shared.spool_file, sizeof shared.spool_file - 1);
}

ProbeContext Collector::context() {
  return {settings_, store_, board_, table_, recorder_, own_cost_, *this, assignment_, announcer_};
}

void Collector::keep_forwarding_map(Fd map) {
  forwarding_map_ = std::move(map);
  recorder_.progress().forwards_samples = true;
}

void Collector::add_exit(const TaskExit& exit) {
  recorder_.add_exit(exit);
  // Slurm may kill the rest of the step for it, and the collector with them.
  if (exit.held_back && rounds_) {
    run_round(Looks::all);
    table_.retire_ended(Clock::now());
    table_.deaths().update(recorder_);
    save(Clock::now());
  }
  for (const Task& task : recorder_.tasks()) {
    LiveThread* thread = task.id == exit.task ? table_.find(static_cast<pid_t>(task.pid)) : nullptr;
    if (thread) thread->watch.note_leaving(recorder_.origin() + exit.time_us * 1us, std::nullopt);
  }
}

void Collector::start(const Sampling& sampling) {
  ChosenSource source = sources_.choose(sampling, board_, recorder_.progress());
  const Source kind = source.kind;
  std::set<uint32_t> cpus;
  for (const Task& task : recorder_.tasks()) cpus.insert(task.cpus.begin(), task.cpus.end());
  rounds_.emplace(context(), probes_, std::move(source), std::vector(cpus.begin(), cpus.end()));
  const Instant started = rounds_->last();
  surveys_.emplace(context(), probes_, kind, cpus.size(), started);
  saver_.start(started);
  for (const auto& probe : probes_) probe->on_start(kind);
  if (!board_) return;
  (*board_)->period_ns = sampling.period_ns;
  (*board_)->state = kind == Source::signal ? board::State::signal : board::State::perf;
}

void Collector::run_until_readable(const Fd& control) {
  for (Instant due = rounds_->plan_next();;) {
    std::vector<pollfd> fds{{control.get(), POLLIN}, {bell_ ? bell_->fd().get() : -1, POLLIN}};
    rounds_->source().add_wakeups(fds);
    const timespec timeout = time_until(next_wake(due));
    const int ready = ::ppoll(fds.data(), fds.size(), &timeout, nullptr);
    rounds_->source().note_wakeups(std::span(fds).subspan(2));
    if (fds.front().revents) return;
    const bool needs_round = wake_probes();
    if (ready == 0 && Clock::now() < due && !needs_round) continue;
    if (fds[1].revents) bell_->reset();
    if (!answer_bell()) run_round(Looks::those_due);
    keep_books(Clock::now());
    due = rounds_->plan_next();
  }
}

Instant Collector::next_wake(Instant next_round) const {
  Instant next = next_round;
  for (const auto& probe : probes_) next = std::min(next, probe->next_alarm());
  return next;
}

/// True if one of them needs a round at once.
bool Collector::wake_probes() {
  const Instant now = Clock::now();
  bool needs_round = false;
  for (const auto& probe : probes_) needs_round |= probe->on_wake(now);
  return needs_round;
}

void Collector::run_round(Looks looks) {
  const uint64_t lost_samples = rounds_->run(looks);
  // News of threads and mappings may have been lost with them.
  if (lost_samples > 0) survey_soon();
}

void Collector::sample_while_waiting(Instant deadline, const std::function<bool(Instant)>& ends_by) {
  constexpr Duration round_interval_in_wait = 50ms;
  while (!ends_by(Clock::now() + round_interval_in_wait) && Clock::now() < deadline)
    run_round(Looks::those_due);
}

/// Runs a round for those who wait for a probe, and is false if no one does. They get their answer only once
/// the evidence is in the spool, since the step may be killed right after.
bool Collector::answer_bell() {
  bool is_awaited = false;
  for (const auto& probe : probes_) is_awaited |= probe->gather();
  if (!is_awaited) return false;
  run_round(Looks::all);
  surveys_->run(Clock::now());
  BellCall call;
  for (const auto& probe : probes_) probe->record_gathered(call);
  save(Clock::now());
  for (auto probe = probes_.rbegin(); probe != probes_.rend(); ++probe) (*probe)->answer();
  return true;
}

void Collector::keep_books(Instant now) {
  if (surveys_->is_due(now)) surveys_->run(now);
  for (const auto& probe : probes_) probe->between_rounds(now);
  if (!saver_.is_due(now)) return;
  table_.modules().close_unused();
  table_.modules().release_pages_if_many();
  save(now);
}

void Collector::offer_new_modules() {
  if (table_.modules().is_full())
    recorder_.add_problem(
        fmt::format("only the first {} files of code have names", ModuleCache::max_modules));
  for (const std::shared_ptr<CodeModule>& module : table_.modules().take_new_modules()) {
    if (matches_any(settings_.programs_left_alone, base_name(module->record().path))) continue;
    for (const auto& probe : probes_) probe->on_module(module);
    if (module->file()) module->file()->release_pages();
  }
}

void Collector::record_results(Instant deadline) {
  for (const auto& probe : probes_) probe->record_results(deadline);
}

void Collector::save(Instant now) {
  offer_new_modules();
  record_results(now);
  saver_.save(now);
}

void Collector::close_table() {
  table_.retire_ended(Instant::max());
  table_.deaths().update(recorder_);
  table_.family_clocks().read(recorder_);
  if (table_.expects_any()) {
    recorder_.add_problem(
        "a task is not profiled: its program did not start, is setuid, or ended before it could be seen");
  }
}

void Collector::finish() {
  run_round(Looks::all);
  for (const auto& probe : probes_) probe->on_tasks_ended();
  close_table();
  for (const auto& probe : probes_) probe->on_end();
  const Instant now = Clock::now();
  offer_new_modules();
  record_results(now);
  recorder_.progress().finished = true;
  // The probes' threads may hang, so all else is written before the wait for them.
  saver_.write_last(Extent::everything);
  record_results(now + longest_wait_for_results);
  saver_.write_last(Extent::changes);
}

}  // namespace jobwake
