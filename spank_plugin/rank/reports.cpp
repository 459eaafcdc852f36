#include "spank_plugin/rank/reports.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/uio.h>

#include "spank_plugin/rank/kernel.hpp"

namespace jobwake::rank {
namespace {

std::atomic<bool> sampled_in_epoch;
std::atomic<int> threads_unloading;

/// Calls `fill` with a slot, unless none is free.
bool post_slot(board::Annex& shared, board::Slot::Kind kind, const auto& fill) {
  const uint32_t place = shared.slot_places.take(shared.slot_count);
  if (place == shared.slot_count) return false;
  board::Slot& slot = shared.slot(place, shared.slot_bytes);
  slot.kind = kind;
  slot.pid = own_pid();
  slot.tid = own_tid();
  slot.epoch = shared.epoch_of(slot.pid);
  slot.time_ns = clock_ns(CLOCK_MONOTONIC);
  fill(slot);
  shared.slot_places.fills[place] = board::Fill::full;
  return true;
}

/// The thread may be on a stack of the program's own making, whose end only the kernel can find safely.
uint64_t copy_stack(board::Slot& slot, uint64_t sp, uint32_t room) {
  const iovec local{slot.bytes(), room};
  const iovec remote{reinterpret_cast<void*>(sp), room};
  const long copied = kernel(SYS_process_vm_readv, slot.tid, &local, 1, &remote, 1, 0);
  return failed(copied) ? 0 : copied;
}

/// Reads lines into `text`, and keeps those whose permissions have an x.
uint64_t read_executable_lines(long fd, char* text, uint64_t room) {
  uint64_t kept = 0;
  uint64_t line_end = 0;
  char block[1024];
  for (long count = 0; (count = kernel(SYS_read, fd, block, sizeof block)) > 0;) {
    for (long i = 0; i < count && line_end < room; ++i) {
      if ((text[line_end++] = block[i]) != '\n') continue;
      uint64_t space = kept;
      while (space < line_end && text[space] != ' ') ++space;
      line_end = kept = space + 3 < line_end && text[space + 3] == 'x' ? line_end : kept;
    }
  }
  return kept;
}

}  // namespace

void post_event(board::Annex& shared, board::Event::Kind kind) {
  const uint32_t place = shared.event_places.take(board::max_events);
  if (place == board::max_events) return;
  board::Event& event = shared.events[place];
  event.kind = kind;
  event.pid = own_pid();
  event.tid = own_tid();
  event.parent_pid = static_cast<int32_t>(kernel(SYS_getppid));
  event.cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
  event.process_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
  event.time_ns = clock_ns(CLOCK_MONOTONIC);
  kernel(SYS_prctl, PR_GET_NAME, event.name);
  shared.event_places.fills[place] = board::Fill::full;
}

void post_sample(board::Annex& shared, const ucontext_t& context, uint32_t periods) {
  sampled_in_epoch = true;
  const auto kind =
      threads_unloading > 0 ? board::Slot::Kind::sample_while_unloading : board::Slot::Kind::sample;
  const bool posted = post_slot(shared, kind, [&](board::Slot& slot) {
    slot.periods = periods;
    kernel(SYS_getcpu, &slot.cpu, 0, 0);
    arch::copy_registers(context, slot.registers);
    slot.size = copy_stack(slot, arch::stack_pointer(context), shared.slot_bytes);
  });
  if (!posted) shared.lost_samples += periods;
}

void post_mappings_if_sampled(board::Annex& shared) {
  if (!sampled_in_epoch.exchange(false)) return;
  const long fd = kernel(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
  if (failed(fd)) return;
  post_slot(shared, board::Slot::Kind::mappings, [&](board::Slot& slot) {
    slot.size = read_executable_lines(fd, reinterpret_cast<char*>(slot.bytes()), shared.slot_bytes);
  });
  kernel(SYS_close, fd);
}

void begin_unloading(board::Annex& shared) {
  if (threads_unloading++ == 0) post_mappings_if_sampled(shared);
  ++shared.epoch_of(own_pid());
}

void end_unloading(board::Annex& shared) {
  ++shared.epoch_of(own_pid());
  --threads_unloading;
}

}  // namespace jobwake::rank
