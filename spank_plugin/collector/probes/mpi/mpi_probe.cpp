#include "spank_plugin/collector/probes/mpi/mpi_probe.hpp"

#include <algorithm>

namespace jobwake {

/// Before the drain, so that the table then knows each of these processes.
void MpiProbe::before_drain() {
  const uint32_t used = std::min(shared_.mpi_start_places.used.load(), board::max_mpi_starts);
  for (uint32_t place = 0; place < used; ++place) {
    if (shared_.mpi_start_places.fills[place] != board::Fill::full) continue;
    const board::MpiStart start = shared_.mpi_starts[place];
    shared_.mpi_start_places.fills[place] = board::Fill::free;
    if (AttachedLog log = attach_log(start.segment, start.pid))
      new_logs_.emplace_back(start.pid, std::move(log));
  }
}

void MpiProbe::after_drain() {
  for (auto& [pid, log] : std::exchange(new_logs_, {})) {
    log->is_attached = true;
    if (const LiveThread* thread = table_.find(pid)) watch(std::move(log), thread->process);
  }
}

/// Hydra has no name for a run. On several nodes each run is a step of its own, and on one it has its own
/// proxy.
uint32_t MpiProbe::launcher_of(std::shared_ptr<LiveProcess> process) {
  while (process && !process->is_launched_rank) process = process->parent.lock();
  if (!process) return 0;
  const auto [known, is_new] = launchers_.try_emplace(recorder_.process(process->id).parent);
  if (is_new) known->second = ++launcher_count_;
  return known->second;
}

void MpiProbe::watch(AttachedLog log, const std::shared_ptr<LiveProcess>& process) {
  constexpr size_t most_seats = 16384;
  if (turns_.size() >= most_seats && logs_.empty()) {
    turns_.clear();
    launchers_.clear();
  }
  const uint32_t launcher = log->launch == 0 ? launcher_of(process) : 0;
  WatchedLog added(std::move(log), process, launcher, Clock::now());
  added.set_turn(turns_[added.seat()]++);
  for (WatchedLog& other : logs_) {
    if (other.seat() != added.seat() || other.has_finalized() || other.has_ended()) continue;
    other.note_twin();
    added.note_twin();
  }
  logs_.push_back(std::move(added));
  next_of_all_ = std::min(next_of_all_, Clock::now());
}

void MpiProbe::record(Which which, Instant now) {
  clock_.update();
  for (auto log = logs_.begin(); log != logs_.end();) {
    const bool is_over = log->has_finalized() || log->has_ended();
    log->follow(recorder_, clock_, now);
    if (log->has_urgent_news()) scheduler_.write_soon();
    const bool is_due = is_over || log->has_urgent_news() || (which == Which::all && log->has_news());
    if (is_due && recorder_.has_process(log->process())) log->record(recorder_, clock_);
    if (is_over) recorder_.recent_work().erase(log->process());
    log = is_over ? logs_.erase(log) : std::next(log);
  }
}

void MpiProbe::between_rounds(Instant now) {
  const bool is_turn_of_all = now >= next_of_all_;
  record(is_turn_of_all ? Which::all : Which::urgent, now);
  if (is_turn_of_all) next_of_all_ = now + std::clamp<Duration>((now - recorder_.origin()) / 4, 1s, 30s);
}

void MpiProbe::record_gathered(BellCall& /*call*/) { record(Which::all, Clock::now()); }

void MpiProbe::on_tasks_ended() { record(Which::all, Clock::now()); }

}  // namespace jobwake
