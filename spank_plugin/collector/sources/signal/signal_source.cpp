#include "spank_plugin/collector/sources/signal/signal_source.hpp"

#include <set>

namespace jobwake {
namespace {

struct Posted {
  Instant time;
  bool is_event;
  uint32_t place;
};

/// More periods than this in one sample can only be a rank's scribbling.
constexpr uint32_t max_periods = 64;

std::pair<uint32_t, uint32_t> program_of(const LiveProcess& process) {
  return {process.id, process.exec_count};
}

}  // namespace

void SignalSource::apply_event(const board::Event& event, ProcessTable& table) {
  const Instant time{Duration(event.time_ns)};
  const Instant born = time - Duration(event.cpu_ns);
  switch (event.kind) {
    case board::Event::Kind::program_started:
      // vfork and posix_spawn run no handler in the child.
      if (!table.find(event.pid) && !table.expects(event.pid))
        table.on_fork(event.parent_pid, event.pid, event.pid, born);
      return table.on_exec(event.pid, text_of(event.name), time);
    case board::Event::Kind::forked: {
      table.on_fork(event.parent_pid, event.pid, event.pid, born);
      // If it ends before its own mappings can be read, its parent's will do.
      const LiveThread* child = table.find(event.pid);
      if (child) mappings_[program_of(*child->process)].add_posted(UINT32_MAX, child->process->space);
      return;
    }
    case board::Event::Kind::thread_started: return table.on_fork(event.pid, event.pid, event.tid, born);
    case board::Event::Kind::thread_ended:
      if (LiveThread* thread = table.find(event.tid)) {
        thread->watch.note_leaving(time, Duration(event.cpu_ns));
        table.note_cpu_clock(*thread->process, Duration(event.process_cpu_ns));
      }
      return;
  }
}

void SignalSource::apply_slot(uint32_t place, ProcessTable& table, std::vector<Sample>& samples) {
  slots_in_use_.push_back(place);
  board::Slot& slot = shared_.annex().slot(place, shared_.slot_bytes());
  LiveThread* thread = table.find(slot.tid);
  if (!thread) return;
  const std::span<const std::byte> bytes(slot.bytes(), std::min<uint64_t>(slot.size, shared_.slot_bytes()));
  const Program program = program_of(*thread->process);
  if (slot.kind == board::Slot::Kind::mappings) {
    const std::string text(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    return mappings_[program].add_posted(
        slot.epoch,
        table.resolve(*thread->process, parse_executable_mappings(text, Instant(Duration(slot.time_ns)))));
  }
  pending_.push_back({samples.size(), program,
                      slot.kind == board::Slot::Kind::sample ? std::optional(slot.epoch) : std::nullopt});
  Sample& sample = samples.emplace_back(Sample{.thread = thread,
                                               .time = Instant(Duration(slot.time_ns)),
                                               .cpu = slot.cpu,
                                               .periods = std::min(slot.periods, max_periods),
                                               .stack = {bytes}});
  sample.is_left_alone = table.is_left_alone(*thread->process);
  for (uint8_t number = 0; number < Registers::count; ++number)
    sample.registers.set(number, slot.registers[number]);
}

void SignalSource::refresh_mappings(ProcessTable& table) {
  std::set<Program> sampled;
  for (const Pending& each : pending_) sampled.insert(each.program);
  std::set<Program> living;
  for (const auto& thread : table.threads()) {
    const Program program = program_of(*thread->process);
    if (!thread->ended && living.insert(program).second) {
      mappings_[program].refresh(table, *thread->process, shared_.annex(), sampled.contains(program));
    }
  }
  std::erase_if(mappings_, [&](const auto& entry) {
    return !living.contains(entry.first) && !sampled.contains(entry.first);
  });
}

uint64_t SignalSource::drain(Instant until, ProcessTable& table, std::vector<Sample>& samples) {
  std::vector<Posted> posted;
  const auto gather = [&](auto& places, uint32_t count, bool is_event, const auto& time_ns) {
    for (uint32_t place = 0; place < std::min(places.used.load(), count); ++place) {
      if (places.fills[place] != board::Fill::full) continue;
      if (const Instant time{Duration(time_ns(place))}; time <= until)
        posted.push_back({time, is_event, place});
    }
  };
  gather(shared_.annex().event_places, board::max_events, true,
         [&](uint32_t place) { return shared_.annex().events[place].time_ns; });
  gather(shared_.annex().slot_places, shared_.slot_count(), false,
         [&](uint32_t place) { return shared_.annex().slot(place, shared_.slot_bytes()).time_ns; });
  std::ranges::sort(posted, [](const Posted& a, const Posted& b) { return a.time < b.time; });

  for (const Posted& each : posted) {
    if (each.is_event) {
      apply_event(shared_.annex().events[each.place], table);
      shared_.annex().event_places.fills[each.place] = board::Fill::free;
    } else {
      apply_slot(each.place, table, samples);
    }
  }
  refresh_mappings(table);
  for (const Pending& each : std::exchange(pending_, {}))
    samples[each.sample].space = mappings_[each.program].during(each.epoch);
  for (auto& [program, mappings] : mappings_) mappings.forget_ended_epochs();
  return shared_.annex().lost_samples.exchange(0);
}

Duration SignalSource::tick() const {
  timespec resolution{};
  ::clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return Duration(resolution.tv_nsec);
}

void SignalSource::release() {
  for (const uint32_t place : std::exchange(slots_in_use_, {}))
    shared_.annex().slot_places.fills[place] = board::Fill::free;
}

}  // namespace jobwake
