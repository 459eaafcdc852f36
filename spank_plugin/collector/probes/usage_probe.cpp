#include "spank_plugin/collector/probes/usage_probe.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <set>

namespace jobwake {
namespace {

constexpr uint64_t block_bytes = 512;
/// A parent may reap its children long after their end, or never.
constexpr size_t most_ended_kept = 2048;

uint64_t less(uint64_t total, uint64_t part) { return total - std::min(total, part); }

/// A pipeline's writer ends by SIGPIPE once its reader has had enough, and a pool ends its workers by
/// SIGTERM.
bool has_failed(int wait_status) {
  return WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) != SIGPIPE && WTERMSIG(wait_status) != SIGTERM
                                  : wait_status != 0;
}

}  // namespace

/// Before the drain, so that the table then knows each of these processes.
void UsageProbe::before_drain() {
  if (!board_) return;
  board::Board& shared = **board_;
  for (uint32_t place = 0; place < std::min(shared.reaped_places.used.load(), board::max_reaped); ++place) {
    if (shared.reaped_places.fills[place] != board::Fill::full) continue;
    posts_.push_back(shared.reaped[place]);
    shared.reaped_places.fills[place] = board::Fill::free;
  }
}

void UsageProbe::note_ended_processes() {
  for (const auto& thread : table_.threads()) {
    const LiveProcess& process = *thread->process;
    if (thread->tid != process.pid) continue;
    // Without perf, the post may be the first word of an end.
    const bool has_ended = thread->ended || std::ranges::count(posts_, process.pid, &board::Reaped::pid) > 0;
    if (!has_ended || std::exchange(children_[process.id].has_ended, true)) continue;
    auto copy = std::make_shared<LiveProcess>(process);
    copy->space.reset();
    ended_[process.pid] = {std::move(copy), Clock::now()};
    ++children_[recorder_.process(process.id).parent].unreported;
  }
}

void UsageProbe::settle_peak(LiveProcess& process, uint64_t peak_bytes) {
  // An exec does not reset the peak that a process had as a copy of its parent.
  const std::shared_ptr<LiveProcess> parent = process.parent.lock();
  const uint64_t parents_bytes = parent && process.exec_count > 0 ? parent->memory.peak << 10 : 0;
  if (peak_bytes <= std::max({children_[process.id].usage.peak_rss_bytes, process.memory.peak << 10,
                              parents_bytes + parents_bytes / 8}))
    return;
  Process& record = recorder_.change_process(process.id);
  record.peak_rss_bytes = std::max(record.peak_rss_bytes, peak_bytes);
  // A fork that was never seen has begun with all of its parent's memory.
  if (process.memory.peak == 0 && parent && process.exec_count == 0) {
    process.memory = parent->memory;
    process.memory.inherited.reset();
  }
  process.memory.note_peak(peak_bytes >> 10);
  note_last_peak(process, table_, recorder_);
}

void UsageProbe::settle(LiveProcess& process, const FinalUsage& usage) {
  const Children children = children_[process.id];
  settle_peak(process, usage.peak_rss_bytes);
  if (children.unreported > 0) return;
  Process& record = recorder_.change_process(process.id);
  record.stored_read_bytes = less(usage.stored_read_bytes, children.usage.stored_read_bytes);
  record.stored_written_bytes = less(usage.stored_written_bytes, children.usage.stored_written_bytes);
  if (record.parent == 0) return;
  record.cpu_us = less(usage.cpu_us, children.usage.cpu_us);
  record.has_final_usage = true;
}

void UsageProbe::settle_reaped(const board::Reaped& reaped) {
  const auto ended = ended_.extract(reaped.pid);
  if (!ended || !recorder_.has_process(ended.mapped().process->id)) return;
  LiveProcess& process = *ended.mapped().process;
  const FinalUsage usage{reaped.cpu_us, reaped.peak_rss_kib << 10, reaped.read_blocks * block_bytes,
                         reaped.written_blocks * block_bytes};
  settle(process, usage);
  Process& record = recorder_.change_process(process.id);
  if (has_failed(reaped.wait_status)) {
    ++record.failures;
    record.wait_status = reaped.wait_status;
  }

  Children& siblings = children_[record.parent];
  siblings.unreported -= std::min(siblings.unreported, 1U);
  siblings.usage.cpu_us += usage.cpu_us;
  siblings.usage.peak_rss_bytes = std::max(siblings.usage.peak_rss_bytes, usage.peak_rss_bytes);
  siblings.usage.stored_read_bytes += usage.stored_read_bytes;
  siblings.usage.stored_written_bytes += usage.stored_written_bytes;
}

void UsageProbe::forget_the_oldest() {
  while (ended_.size() > most_ended_kept) {
    const auto oldest =
        std::ranges::min_element(ended_, {}, [](const auto& entry) { return entry.second.time; });
    const Instant time = oldest->second.time;
    std::erase_if(ended_, [&](const auto& entry) { return entry.second.time <= time + 1s; });
  }
  if (children_.size() <= 2 * (most_ended_kept + table_.threads().size())) return;
  std::set<uint32_t> needed;
  for (const auto& thread : table_.threads()) needed.insert(thread->process->id);
  for (const auto& [pid, ended] : ended_) needed.insert(ended.process->id);
  std::erase_if(children_, [&](const auto& entry) { return !needed.contains(entry.first); });
}

void UsageProbe::after_drain() {
  note_ended_processes();
  // Children come after their parents, and must be settled before them.
  std::ranges::sort(posts_, std::greater(), [&](const board::Reaped& each) {
    const auto ended = ended_.find(each.pid);
    return ended == ended_.end() ? 0 : ended->second.process->id;
  });
  for (const board::Reaped& reaped : std::exchange(posts_, {})) settle_reaped(reaped);

  for (; settled_exits_ < recorder_.exits().size(); ++settled_exits_) {
    const TaskExit exit = recorder_.exits()[settled_exits_];
    const auto task = std::ranges::find(recorder_.tasks(), exit.task, &Task::id);
    if (task == recorder_.tasks().end()) continue;
    const auto pid = static_cast<pid_t>(task->pid);
    if (const auto ended = ended_.extract(pid)) {
      settle(*ended.mapped().process, exit.usage);
    } else if (const LiveThread* thread = table_.find(pid)) {
      settle(*thread->process, exit.usage);
    }
  }
  forget_the_oldest();
}

}  // namespace jobwake
