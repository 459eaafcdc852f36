#include "spank_plugin/collector/sources/perf/perf_source.hpp"

#include <sys/ioctl.h>

#include <algorithm>
#include <bit>

#include "lib/sys/error.hpp"
#include "spank_plugin/protocol/perf_layout.hpp"

namespace jobwake {
namespace {

constexpr size_t smallest_ring_bytes = size_t{256} << 10;
constexpr size_t largest_ring_bytes = size_t{2} << 20;
constexpr size_t largest_record_bytes = size_t{64} << 10;

// The records, as perf_event_open(2) lays them out for `perf_layout::sample_type`.
struct Ids {
  int32_t pid, tid;
};
struct Stamp {
  Ids ids;
  uint64_t time;
};
struct SampleStart {
  Stamp stamp;
  uint64_t register_abi;
};
/// For `perf_layout::excerpt_type`. No sample has such a large number in the place of the last two.
struct ExcerptStart {
  Stamp stamp;
  uint32_t size;
  int32_t tid;
};
struct TaskRecord {
  int32_t pid, parent_pid, tid, parent_tid;
};
struct MappingRecord {
  Ids ids;
  uint64_t start, length, offset, device, inode, generation, protection_and_flags;
};
struct LostRecord {
  uint64_t id, count;
};

/// Since Linux 6.0 an event's count comes with the number of records that it could not write.
uint64_t lost_by(const Fd& event) {
  struct {
    uint64_t value, lost;
  } counts{};
  return ::read(event.get(), &counts, sizeof counts) == sizeof counts ? counts.lost : 0;
}

}  // namespace

struct PerfSource::Record {
  Instant time;
  const Ring* ring;
  uint32_t cpu;
  perf_event_header header;
  uint64_t body;
  /// From here up to the record itself, the ring has its excerpts.
  uint64_t excerpts_start;

  template <class T>
  T read() const {
    return ring->read<T>(body);
  }

  /// The string between the fixed part and the closing stamp.
  template <class FixedPart>
  std::string text() const {
    std::string padded(header.size - sizeof header - sizeof(FixedPart) - sizeof(Stamp), '\0');
    ring->copy(body + sizeof(FixedPart), std::as_writable_bytes(std::span(padded)));
    return std::string(until_zero(padded));
  }
};

void PerfSource::read_excerpts(const Record& record, Sample& sample) {
  for (uint64_t at = record.excerpts_start; at + sizeof record.header < record.body;) {
    const auto header = record.ring->read<perf_event_header>(at);
    const auto start = record.ring->read<ExcerptStart>(at + sizeof header);
    // A thread that has left the step's CPUs may have written into the same scratch.
    if (start.tid == start.stamp.ids.tid && start.tid == record.read<Stamp>().ids.tid) {
      std::vector<std::byte> pieces(header.size - sizeof header - sizeof start);
      record.ring->copy(at + sizeof header + sizeof start, pieces);
      sample.excerpts.add(std::move(pieces));
    }
    at += header.size;
  }
}

/// False if its thread is unknown, and gone.
bool PerfSource::read_sample(const Record& record, ProcessTable& table, std::vector<Sample>& samples) {
  const auto start = record.read<SampleStart>();
  LiveThread* thread = table.find_or_adopt(start.stamp.ids.pid, start.stamp.ids.tid);
  if (!thread) return false;
  Sample& sample = samples.emplace_back(Sample{thread, thread->process->space, record.time, record.cpu});
  sample.is_left_alone = table.is_left_alone(*thread->process);
  sample.in_kernel = (record.header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
  if (start.register_abi != PERF_SAMPLE_REGS_ABI_64) return true;

  using Values = std::array<uint64_t, arch::perf_dwarf_numbers.size()>;
  uint64_t at = record.body + sizeof start;
  const auto values = record.ring->read<Values>(at);
  for (size_t i = 0; i < values.size(); ++i) sample.registers.set(arch::perf_dwarf_numbers[i], values[i]);
  at += sizeof values;
  read_excerpts(record, sample);
  if (const auto reserved = record.ring->read<uint64_t>(at)) {
    at += sizeof reserved;
    sample.stack = record.ring->bytes_at(at, std::min(reserved, record.ring->read<uint64_t>(at + reserved)));
  }
  return true;
}

void PerfSource::apply_event(const Record& record, ProcessTable& table) {
  switch (record.header.type) {
    case PERF_RECORD_FORK: {
      const auto task = record.read<TaskRecord>();
      return table.on_fork(task.parent_tid, task.pid, task.tid, record.time);
    }
    case PERF_RECORD_EXIT: return table.on_exit(record.read<TaskRecord>().tid, record.time);
    case PERF_RECORD_COMM:
      if (record.header.misc & PERF_RECORD_MISC_COMM_EXEC) {
        return table.on_exec(record.read<Ids>().pid, record.text<Ids>(), record.time);
      }
      return table.on_rename(record.read<Ids>().tid, record.text<Ids>());
    case PERF_RECORD_MMAP2: {
      const auto map = record.read<MappingRecord>();
      return table.on_mapping(map.ids.tid, {map.start, map.start + map.length, map.offset, map.inode,
                                            record.text<MappingRecord>(), record.time});
    }
    default: return;
  }
}

bool PerfSource::try_map_rings(size_t ring_bytes) {
  for (auto& [number, cpu] : cpus_) cpu.ring.reset();
  return std::ranges::all_of(cpus_, [&](auto& entry) {
    Cpu& cpu = entry.second;
    return (cpu.ring = Ring::map(cpu.events.front(), ring_bytes)).has_value();
  });
}

void PerfSource::map_rings(size_t total_bytes) {
  if (cpus_.empty()) return;
  size_t ring_bytes =
      std::clamp(std::bit_floor(total_bytes / cpus_.size()), smallest_ring_bytes, largest_ring_bytes);
  while (!try_map_rings(ring_bytes)) {
    if (ring_bytes == smallest_ring_bytes) {
      fail_errno("cannot lock memory for {} sample buffers (see ulimit -l and kernel.perf_event_mlock_kb)",
                 cpus_.size());
    }
    ring_bytes /= 2;
  }
  for (const auto& [number, cpu] : cpus_) {
    for (const Fd& event : std::span(cpu.events).subspan(1)) {
      if (::ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, cpu.events.front().get()) != 0) {
        fail_errno("cannot join the perf events of CPU {}", number);
      }
    }
  }
}

void PerfSource::add_wakeups(std::vector<pollfd>& fds) const {
  for (const auto& [number, cpu] : cpus_) {
    fds.push_back({cpu.polled_event < cpu.events.size() ? cpu.events[cpu.polled_event].get() : -1, POLLIN});
  }
}

void PerfSource::note_wakeups(std::span<const pollfd> fds) {
  // The event of a task that has ended only hangs up, but any other event of the ring signals for it.
  auto result = fds.begin();
  for (auto& [number, cpu] : cpus_) {
    if ((result++)->revents & (POLLHUP | POLLERR)) ++cpu.polled_event;
  }
}

bool PerfSource::read_records(uint32_t number, Cpu& cpu, Instant until, std::vector<Record>& records) {
  const Ring& ring = *cpu.ring;
  const uint64_t head = ring.head();
  const Instant now = Clock::now();
  for (uint64_t end = cpu.read_until; end < head;) {
    const auto header = ring.read<perf_event_header>(end);
    const uint64_t body = end + sizeof header;
    end += header.size;
    const Instant time(
        Duration(ring.read<Stamp>(header.type == PERF_RECORD_SAMPLE ? body : end - sizeof(Stamp)).time));
    if (end < body + sizeof(Stamp) || end > head || time > now) {
      cpu.read_until = head;
      return false;
    }
    if (time > until) break;
    // Excerpts stay unread until their sample has come.
    if (header.type == PERF_RECORD_SAMPLE && end >= body + sizeof(ExcerptStart) &&
        ring.read<SampleStart>(body).register_abi > PERF_SAMPLE_REGS_ABI_64)
      continue;
    const Record record{time, &ring, number, header, body, cpu.read_until};
    if (header.type == PERF_RECORD_LOST) {
      cpu.told_lost += record.read<LostRecord>().count;
    } else {
      records.push_back(record);
    }
    cpu.read_until = end;
  }
  return true;
}

/// A ring tells of its losses only with its next record, and the job may never run on that CPU again.
uint64_t PerfSource::newly_lost(Cpu& cpu, bool is_full) {
  uint64_t by_events = 0;
  if (is_full) {
    for (const Fd& event : cpu.events) by_events += lost_by(event);
  }
  const uint64_t before = cpu.known_lost;
  cpu.known_lost = std::max({before, cpu.told_lost, by_events});
  return cpu.known_lost - before;
}

uint64_t PerfSource::drain(Instant until, ProcessTable& table, std::vector<Sample>& samples) {
  // A record is in its ring before anything that it caused happens. So, of the records up to a time
  // that has passed, none can lack its cause.
  std::vector<Record> records;
  uint64_t lost = 0;
  for (auto& [number, cpu] : cpus_) {
    const bool is_full = cpu.ring->head() - cpu.read_until + largest_record_bytes >= cpu.ring->size();
    const bool is_sound = read_records(number, cpu, until, records);
    lost += newly_lost(cpu, is_full) + (is_sound ? 0 : 1);
  }
  std::ranges::stable_sort(records, {}, &Record::time);

  for (const Record& record : records) {
    if (record.header.type != PERF_RECORD_SAMPLE) {
      apply_event(record, table);
    } else if (!read_sample(record, table, samples)) {
      ++lost;
    }
  }
  if (lost > 0) table.on_lost_events();
  return lost;
}

void PerfSource::release() {
  for (auto& [number, cpu] : cpus_) cpu.ring->release(cpu.read_until);
}

}  // namespace jobwake
