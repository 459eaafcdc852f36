#include "spank_plugin/collector/probes/memory_probe.hpp"

#include <malloc.h>
#include <unistd.h>

#include "lib/sys/error.hpp"
#include "spank_plugin/collector/track/proc_files.hpp"

namespace jobwake {

MemoryProbe::MemoryProbe(const ProbeContext& context)
    : context_(context),
      guard_(ProcFile(::getpid(), ::getpid(), "cgroup").read().value_or(""), "/sys/fs/cgroup") {}

void MemoryProbe::set_memory_short(bool is_short) {
  context_.recorder.set_memory_short(is_short);
  context_.table.modules().set_memory_short(is_short);
}

/// What is dropped here is read from the job's files again, address by address, when it is needed.
void MemoryProbe::shrink() {
  set_memory_short(true);
  for (Unwinder& unwinder : context_.scheduler.unwinders()) unwinder.forget_rules();
  ::malloc_trim(0);
  context_.own_cost.measure_memory();
  shrunk_to_bytes_ = context_.own_cost.memory_bytes();
}

bool MemoryProbe::on_wake(Instant now) {
  constexpr uint64_t regrowth_bytes = uint64_t{512} << 10;
  const uint64_t own_bytes = context_.own_cost.memory_bytes();
  const MemoryGuard::Pressure pressure = guard_.check(now, own_bytes);
  switch (pressure) {
    case MemoryGuard::Pressure::none:
      if (shrunk_to_bytes_) set_memory_short(false);
      shrunk_to_bytes_.reset();
      return false;
    case MemoryGuard::Pressure::near_limit:
      if (!shrunk_to_bytes_) {
        // The job may not live to see the next write, so this one must have the ranks' present sizes.
        context_.scheduler.survey_soon();
        context_.scheduler.write_soon();
      }
      if (!shrunk_to_bytes_ || own_bytes > *shrunk_to_bytes_ + regrowth_bytes) shrink();
      return context_.scheduler.is_write_due(Clock::now());
    case MemoryGuard::Pressure::at_limit:
    case MemoryGuard::Pressure::rushing_at_limit: break;
  }
  if (context_.board) (*context_.board)->state = board::State::off;
  if (pressure == MemoryGuard::Pressure::at_limit) context_.scheduler.write_last();
  fail("the collector stopped after {:.1f} s, to leave its memory to a job at its limit",
       static_cast<double>(context_.recorder.offset_us(now)) / 1e6);
}

}  // namespace jobwake
