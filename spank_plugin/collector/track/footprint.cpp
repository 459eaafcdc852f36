#include "spank_plugin/collector/track/footprint.hpp"

#include <linux/kcmp.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <vector>

#include "spank_plugin/collector/track/process_table.hpp"

namespace jobwake {
namespace {

constexpr uint64_t notable_kib = 2 << 10;
/// The walk of more would hold up the collector, and the process's own calls of mmap, for a tenth of a
/// second.
constexpr uint64_t most_walked_kib = 16 << 20;
/// Walks may take one part in this many of the time.
constexpr int walk_budget = 300;

using Processes = std::vector<LiveProcess*>;

Processes living_processes(const ProcessTable& table) {
  std::map<uint32_t, LiveProcess*> by_id;
  for (const auto& thread : table.threads()) {
    if (!thread->ended) by_id[thread->process->id] = thread->process.get();
  }
  Processes living;
  living.reserve(by_id.size());
  for (const auto& [id, process] : by_id) living.push_back(process);
  return living;
}

/// Of the process that it is a bare fork of; 0 if it is none.
uint64_t parents_anonymous_kib(const LiveProcess& process) {
  const std::shared_ptr<LiveProcess> parent = process.parent.lock();
  return parent && process.exec_count == 0 && parent->name == process.name ? parent->memory.anonymous : 0;
}

/// As the child of a vfork has, whose pages would all seem its own.
bool has_its_parents_tables(const LiveProcess& process) {
  const std::shared_ptr<LiveProcess> parent = process.parent.lock();
  const long order = parent ? ::syscall(SYS_kcmp, process.pid, parent->pid, KCMP_VM, 0, 0) : -1;
  return order < 0 ? parents_anonymous_kib(process) == process.memory.anonymous : order == 0;
}

bool has_notable_shared_memory(const LiveProcess* process) {
  const Footprint& memory = process->memory;
  return memory.shared_memory > std::max(notable_kib, memory.resident() / 50);
}

/// Gives its part of the shared memory, if that has been asked for and told.
std::optional<uint64_t> walk_pages(LiveProcess& process, bool shares_with_others) {
  Footprint& memory = process.memory;
  const uint64_t parents_kib = parents_anonymous_kib(process);
  const bool may_have_copied = parents_kib > notable_kib && !has_its_parents_tables(process);
  const bool wants_its_part = shares_with_others && has_notable_shared_memory(&process);
  if (!(may_have_copied || wants_its_part) || memory.resident() > most_walked_kib) return std::nullopt;
  ProcFile rollup(process.pid, process.pid, "smaps_rollup");
  const std::string_view sums = rollup.read().value_or("");
  if (sums.empty()) return std::nullopt;
  const uint64_t anonymous = field_number(sums, "Anonymous:");
  if (may_have_copied)
    memory.inherited = anonymous - std::min(anonymous, field_number(sums, "Private_Dirty:"));
  return wants_its_part ? std::optional(field_number(sums, "Pss_Shmem:")) : std::nullopt;
}

bool has_mapped_more_since(const LiveProcess& process) {
  const uint64_t kib = field_number(read_status(process.pid, process.pid), "RssShmem:");
  return kib > process.memory.shared_memory + process.memory.resident() / 100;
}

void walk_all(const Processes& living) {
  const bool several_share = std::ranges::count_if(living, has_notable_shared_memory) > 1;
  std::vector<std::pair<LiveProcess*, uint64_t>> parts;
  for (LiveProcess* process : living) {
    if (const std::optional<uint64_t> part = walk_pages(*process, several_share))
      parts.emplace_back(process, *part);
  }
  // A page that gained a user between two walks has been counted more than once.
  if (std::ranges::any_of(parts, [](const auto& each) { return has_mapped_more_since(*each.first); })) return;
  for (const auto& [process, part] : parts) process->memory.part_of_shared_memory = part;
}

/// Of several processes at one time.
class Sum {
 public:
  void add(const LiveProcess& process) {
    const Footprint& memory = process.memory;
    const uint64_t own =
        memory.anonymous -
        std::min(memory.anonymous, memory.inherited.value_or(parents_anonymous_kib(process)));
    anonymous_ += own;
    // Until a walk has told, they are taken to map the same.
    parts_of_shared_ += std::min(memory.shared_memory, memory.part_of_shared_memory);
    most_shared_ = std::max(most_shared_, memory.shared_memory);
    most_of_files_ = std::max(most_of_files_, memory.of_files);
    // Nothing tells that two peaks between the same readings came at the same time.
    unseen_ = std::max(unseen_, memory.unseen);
    if (!largest_ || memory.peak > largest_->memory.peak) largest_ = &process;
  }

  uint64_t unreclaimable_kib() const {
    return anonymous_ + std::max(parts_of_shared_, most_shared_) + unseen_;
  }
  uint64_t resident_kib() const { return unreclaimable_kib() + most_of_files_; }
  const LiveProcess& largest() const { return *largest_; }

 private:
  uint64_t anonymous_ = 0;
  uint64_t parts_of_shared_ = 0;
  uint64_t most_shared_ = 0;
  uint64_t most_of_files_ = 0;
  uint64_t unseen_ = 0;
  const LiveProcess* largest_ = nullptr;
};

/// Gives the sums of the ranks.
std::map<uint32_t, Sum> record_peaks(const std::vector<const LiveProcess*>& processes, Recorder& recorder) {
  Sum node;
  std::map<uint32_t, Sum> ranks;
  for (const LiveProcess* process : processes) {
    node.add(*process);
    if (recorder.is_of_a_rank(process->id)) ranks[recorder.process(process->id).rank].add(*process);
  }
  uint64_t& node_peak_bytes = recorder.progress().peak_memory_bytes;
  node_peak_bytes = std::max(node_peak_bytes, node.unreclaimable_kib() << 10);
  for (const auto& [rank, sum] : ranks) {
    const uint32_t id = sum.largest().id;
    if (sum.resident_kib() << 10 > recorder.process(id).rank_peak_bytes)
      recorder.change_process(id).rank_peak_bytes = sum.resident_kib() << 10;
  }
  return ranks;
}

}  // namespace

void Footprint::read(std::string_view status) {
  swapped = field_number(status, "VmSwap:");
  // A process that has given up its memory has no such lines.
  if (field_text(status, "VmRSS:").empty()) return;
  anonymous = field_number(status, "RssAnon:");
  of_files = field_number(status, "RssFile:");
  shared_memory = field_number(status, "RssShmem:");
  note_peak(field_number(status, "VmHWM:"));
}

void Footprint::note_peak(uint64_t kib) {
  if (kib <= peak) return;
  unseen = kib - std::min(kib, resident());
  peak = kib;
}

uint64_t Footprints::update(const ProcessTable& table, Recorder& recorder) {
  const Processes living = living_processes(table);
  if (const Instant now = Clock::now(); now >= next_walk_) {
    const Duration cpu_before = read_clock(CLOCK_THREAD_CPUTIME_ID);
    walk_all(living);
    // Time saved up earlier pays for the first walks.
    next_walk_ =
        std::max(next_walk_, now - 10s) + (read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before) * walk_budget;
  }
  uint64_t total_kib = 0;
  for (const auto& [rank, sum] : record_peaks({living.begin(), living.end()}, recorder)) {
    recorder.note_rss(rank, Clock::now(), sum.resident_kib());
    total_kib += sum.resident_kib();
  }
  for (LiveProcess* process : living) process->memory.unseen = 0;
  return total_kib;
}

void note_last_peak(const LiveProcess& ended, const ProcessTable& table, Recorder& recorder) {
  std::vector<const LiveProcess*> processes{&ended};
  // Those that came after it did not share its peak.
  for (const LiveProcess* other : living_processes(table)) {
    if (other->id < ended.id) processes.push_back(other);
  }
  record_peaks(processes, recorder);
}

}  // namespace jobwake
